"""The Sphinx extension that makes `jupyter-book build book/` execute the notebooks first."""

import json
import shutil
from pathlib import Path
from typing import Any

from sphinx.application import Sphinx
from sphinx.config import Config
from sphinx.environment import BuildEnvironment
from sphinx.util import logging

from crowdworth.book.build import assembly, presentation, repository, search, source, withholding
from crowdworth.book.build.chapters import find_chapters
from crowdworth.book.build.execution import NotebookError
from crowdworth.book.build.inputs import files_digest

logger = logging.getLogger(__name__)


def prepare_notebooks(app: Sphinx, config: Config) -> None:
    root = Path(app.srcdir).parent
    # Jupyter Book insists on a table of contents in book/, which is only a stub.
    config.external_toc_path = (root / "_toc.yml").as_posix()
    # A mistyped key is only a warning to Sphinx, and would leave a blank in the prose.
    app.warningiserror = True
    chapters = find_chapters(root)
    try:
        for line in assembly.execute_outdated(chapters):
            logger.info(line)
        reasons = assembly.unpublished_reasons(chapters)
        files = assembly.lay_out(chapters, Path(app.srcdir, "notebooks"))
    except NotebookError as error:
        # Any other exception would bury the notebook's traceback under Jupyter Book's.
        raise SystemExit(str(error)) from None
    config.unpublished_reasons = reasons
    config.notebook_outputs = json.dumps([files_digest(files, root), reasons])


def outdated_pages(app: Sphinx, env: BuildEnvironment, *changes: set[str]) -> set[str]:
    """Every page, unless the last build succeeded with the same notebook outputs.

    Sphinx does not know which pages quote which notebook.
    """
    stamp = _stamp(app)
    is_current = stamp.exists() and stamp.read_text() == app.config.notebook_outputs
    stamp.unlink(missing_ok=True)
    if is_current:
        return set()
    # Nothing else ever removes the glued values, figures and downloads of an earlier run.
    for folder in (Path(app.outdir, "_images"), Path(app.outdir, "_downloads")):
        shutil.rmtree(folder, ignore_errors=True)
    for cache in Path(env.mystnb_config.output_folder).rglob("*.glue.json"):  # type: ignore[attr-defined]
        cache.unlink()
    return env.found_docs


def record_success(app: Sphinx, error: Exception | None) -> None:
    if error is None:
        _stamp(app).write_text(app.config.notebook_outputs)


def _stamp(app: Sphinx) -> Path:
    return Path(app.outdir, ".notebook-outputs")


def setup(app: Sphinx) -> dict[str, Any]:
    app.add_config_value("unpublished_reasons", {}, "env")
    app.add_config_value("notebook_outputs", "", "env")
    app.add_directive(withholding.RESTS_ON, withholding.RestsOn)
    app.add_directive(withholding.PUBLISHED_ONLY, withholding.PublishedOnly)
    app.add_role(withholding.PUBLISHED_ONLY, withholding.PublishedOnlyRole())
    app.add_role_to_domain("glue", "text", presentation.GlueText(), override=True)
    # Early, so that the pages exist when the table of contents is read.
    app.connect("config-inited", prepare_notebooks, priority=100)
    app.connect("config-inited", repository.link_repository)
    app.connect("env-get-outdated", outdated_pages)
    # Late, so that Sphinx has resolved the images' paths.
    app.connect("doctree-read", presentation.add_alt_text, priority=900)
    app.connect("doctree-read", presentation.add_figure_downloads, priority=900)
    app.connect("doctree-resolved", presentation.use_minus_signs)
    app.connect("html-page-context", withholding.add_banner)
    app.connect("html-page-context", presentation.drop_thebe)
    app.connect("builder-inited", search.replace_search)
    app.connect("html-page-context", search.write_passages)
    app.connect("html-collect-pages", search.search_page)
    app.connect("build-finished", source.offer_downloads)
    app.connect("build-finished", record_success)
    return {"parallel_read_safe": True, "parallel_write_safe": True}
