"""Execute the notebooks whose inputs changed, and lay out their pages and exports for Sphinx."""

import json
import shutil
from collections.abc import Iterator, Sequence
from pathlib import Path

import nbformat

from crowdworth.book.build.chapters import Chapter
from crowdworth.book.build.execution import CONCURRENT_NOTEBOOKS, NotebookError, execute, run_concurrently
from crowdworth.book.build.inputs import fingerprint
from crowdworth.book.build.notebook_text import parameterized
from crowdworth.book.build.pages import page_of
from crowdworth.book.build.stored import REASON, lacks_data, stored_notebook
from crowdworth.book.exports import GLUED_FOLDER, STATUS_FILE, STUDY


def execute_outdated(chapters: Sequence[Chapter]) -> Iterator[str]:
    """Bring each chapter's executed copy up to date, yielding a line for each that is not simply reused."""
    notebooks = {chapter: parameterized(chapter) for chapter in chapters if not lacks_data(chapter)}
    wanted = {chapter: fingerprint(chapter.root, notebook) for chapter, notebook in notebooks.items()}

    def stamp(chapter: Chapter) -> Path:
        return chapter.executed.with_name("fingerprint")

    def is_current(chapter: Chapter) -> bool:
        return stamp(chapter).exists() and stamp(chapter).read_text() == wanted[chapter]

    def clear(chapter: Chapter) -> None:
        shutil.rmtree(chapter.executed.parent, ignore_errors=True)
        chapter.exports.mkdir(parents=True)

    def refresh(chapter: Chapter) -> None:
        clear(chapter)
        crowded = len(outdated) > 3 * CONCURRENT_NOTEBOOKS
        nbformat.write(execute(chapter, notebooks[chapter], chapter.exports, crowded), chapter.executed)
        # Written last, so that a failed or interrupted execution is tried again.
        stamp(chapter).write_text(wanted[chapter])

    for chapter in chapters:
        if chapter not in notebooks:
            # This leaves no stamp, so the notebook is executed as soon as its data appears.
            clear(chapter)
            nbformat.write(stored_notebook(chapter), chapter.executed)
            yield f"Using the stored outputs of notebooks/{chapter.name}: {REASON}"
    outdated = [chapter for chapter in notebooks if not is_current(chapter)]
    yield from run_concurrently(refresh, outdated)


def unpublished_reasons(chapters: Sequence[Chapter]) -> dict[str, list[str]]:
    """For all results that a notebook reports on, why they are not as published; empty if they are."""
    files = [path for chapter in chapters if (path := chapter.exports / STATUS_FILE).exists()]
    reasons: dict[str, list[str]] = {STUDY: []}
    for results, reason in (json.loads(line) for path in files for line in path.read_bytes().splitlines()):
        reasons.setdefault(results, []).extend([] if reason is None else [reason])
    return reasons


def lay_out(chapters: Sequence[Chapter], folder: Path) -> list[Path]:
    """Make `folder` hold the chapters' pages and exports and nothing else, and list its files."""
    contents: dict[Path, bytes] = {}
    for chapter in chapters:
        contents[folder / chapter.notebook.name] = nbformat.writes(page_of(chapter)).encode()
        for export in chapter.exports.glob("[!.]*"):
            content = export.read_bytes()
            if contents.setdefault(folder / GLUED_FOLDER / export.name, content) != content:
                raise NotebookError(f"notebooks/{chapter.name} glues {export.name}, as does another notebook")
    for stale in [path for path in folder.rglob("*") if path.is_file() and path not in contents]:
        stale.unlink()
    for path, content in contents.items():
        # Sphinx goes by modification times, so an unchanged file is left alone.
        if not path.exists() or path.read_bytes() != content:
            path.parent.mkdir(parents=True, exist_ok=True)
            path.write_bytes(content)
    return list(contents)
