"""Link a site that GitHub builds to its repository, and its notebooks to Binder."""

import os

from sphinx.application import Sphinx
from sphinx.config import Config

PUBLIC_GITHUB = "https://github.com"
BINDER = "https://mybinder.org"


def link_repository(app: Sphinx, config: Config) -> None:
    repository = os.environ.get("GITHUB_REPOSITORY")
    if not repository:
        return
    server = os.environ.get("GITHUB_SERVER_URL", PUBLIC_GITHUB)
    config.html_theme_options.update(
        repository_provider="github",
        repository_url=f"{server}/{repository}",
        # The commit, so that Binder runs the notebook that the page shows.
        repository_branch=os.environ.get("GITHUB_SHA", "HEAD"),
        # The page notebooks/NAME comes from notebooks/NAME.ipynb at the repository's top, not in book/.
        path_to_docs="",
        use_repository_button=True,
    )
    # Binder cannot reach an organization's own server.
    if server == PUBLIC_GITHUB:
        config.html_theme_options["launch_buttons"] = {
            "binderhub_url": BINDER,
            "notebook_interface": "jupyterlab",
        }
