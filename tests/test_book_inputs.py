"""Which edits make a notebook execute again."""

import pytest

from crowdworth.book.build.chapters import Chapter
from crowdworth.book.build.inputs import fingerprint
from crowdworth.book.build.notebook_text import parameterized

INPUTS = {
    "notebooks/a.py": "# %%\nfrom crowdworth.study import runner\n",
    "requirements.txt": "",
    "configs/notebooks/a.yml": "phases: [stress-*.yml]\nlabel: '**odd'\n",
    "configs/stress-1.yml": "protocol: protocols/first.yml\n",
    "configs/protocols/first.yml": "",
    "lib/crowdworth/__init__.py": "if TYPE_CHECKING:\n    from crowdworth.pools.scalar import Scalar\n",
    "lib/crowdworth/study/__init__.py": "",
    "lib/crowdworth/study/runner.py": "def run():\n    from ..scoring import brier\n",
    "lib/crowdworth/study/data/published.csv": "",
    "lib/crowdworth/scoring.py": "",
}
OTHERS = {
    "configs/pilot.yml": "",
    "lib/crowdworth/cli.py": "",
    "lib/crowdworth/pools/__init__.py": "",
    "lib/crowdworth/pools/scalar.py": "",
}


@pytest.fixture
def chapter(tmp_path):
    for name, text in (INPUTS | OTHERS).items():
        (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
        (tmp_path / name).write_text(text)
    return Chapter(tmp_path, "a")


def is_outdated_by_editing(chapter, name):
    before = fingerprint(chapter, parameterized(chapter))
    with (chapter.root / name).open("a") as file:
        file.write("# edited\n")
    return fingerprint(chapter, parameterized(chapter)) != before


@pytest.mark.parametrize("name", INPUTS | OTHERS)
def test_only_inputs_outdate_a_notebook(chapter, name):
    assert is_outdated_by_editing(chapter, name) == (name in INPUTS)


@pytest.mark.parametrize("statement", ["from crowdworth import Scalar", "import crowdworth"])
def test_lazy_exports_are_followed(chapter, statement):
    chapter.script.write_text(f"# %%\n{statement}\n")
    assert is_outdated_by_editing(chapter, "lib/crowdworth/pools/scalar.py")
