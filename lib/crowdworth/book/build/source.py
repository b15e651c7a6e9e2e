"""Put the project's source, and each notebook, where the site's readers can download them."""

from pathlib import Path
from zipfile import ZIP_DEFLATED, ZipFile

import nbformat
from sphinx.application import Sphinx

from crowdworth.book.build.chapters import find_chapters
from crowdworth.book.build.inputs import is_litter
from crowdworth.book.build.notebook_text import to_commit

ARCHIVE = "crowdworth-source.zip"
# Named, so that forecasts which someone keeps in their checkout are never published.
_FILES = (
    *("README.md", "CHANGELOG.md", "CONTRIBUTING.md", "CITATION.cff", "LICENSE", "Makefile"),
    *("_config.yml", "_toc.yml", "conftest.py", "pyproject.toml", "requirements.txt"),
    *(".gitattributes", ".gitignore"),
)
_FOLDERS = (".binder", ".ci", ".github", "benchmarks", "book", "configs", "lib", "site_tests", "tests")


def source_files(root: Path) -> list[Path]:
    found = [root / name for name in _FILES]
    for folder in (root / name for name in _FOLDERS):
        found += [path for path in folder.rglob("*") if not is_litter(path.relative_to(folder))]
    found += [path for chapter in find_chapters(root) for path in (chapter.script, chapter.notebook)]
    built = root / "book" / "notebooks"
    return sorted(path for path in found if path.is_file() and not path.is_relative_to(built))


def offer_downloads(app: Sphinx, error: Exception | None) -> None:
    if error is not None:
        return
    root = Path(app.srcdir).parent
    with ZipFile(Path(app.outdir, ARCHIVE), "w", ZIP_DEFLATED, strict_timestamps=False) as archive:
        for path in source_files(root):
            archive.write(path, "crowdworth" / path.relative_to(root))
    for chapter in find_chapters(root):
        notebook = to_commit(chapter)
        # Alone, it has no script to be paired with.
        del notebook.metadata["jupytext"]
        nbformat.write(notebook, Path(app.outdir, "notebooks", chapter.notebook.name))
