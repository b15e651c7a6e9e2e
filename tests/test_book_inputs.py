"""Which edits make a notebook execute again."""

import pytest

from crowdworth.book.build.chapters import Chapter
from crowdworth.book.build.inputs import fingerprint
from crowdworth.book.build.notebook_text import parameterized

INPUTS = [
    "notebooks/a.py",
    "requirements.txt",
    "configs/notebooks/a.yml",
    "configs/protocols/first.md",
    "lib/crowdworth/panels/backtesting.py",
    "lib/crowdworth/report/templates/report.html",
]
OTHERS = [
    "book/article.md",
    "notebooks/b.py",
    "results/manifest.json",
    "configs/.pilot.yml.swp",
    "configs/pilot.yml~",
    "configs/#pilot.yml#",
    "lib/crowdworth/__pycache__/scoring.pyc",
    "lib/crowdworth/.ipynb_checkpoints/scoring.py",
]


@pytest.mark.parametrize("name", INPUTS + OTHERS)
def test_only_inputs_outdate_a_notebook(name, tmp_path):
    root = tmp_path / ".a-hidden-parent"
    for file in INPUTS + OTHERS:
        (root / file).parent.mkdir(parents=True, exist_ok=True)
        (root / file).write_text("# %%\n")
    before = fingerprint(root, parameterized(Chapter(root, "a")))
    (root / name).write_text("# %%\nedited: 1\n")
    assert (fingerprint(root, parameterized(Chapter(root, "a"))) != before) == (name in INPUTS)
