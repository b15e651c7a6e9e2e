"""Execute notebooks and rewrite both files of each pair, for `make notebooks`."""

import subprocess
import sys
from pathlib import Path
from typing import Annotated

import jupytext
import nbformat
import typer

from crowdworth.book.build.chapters import Chapter, find_chapters
from crowdworth.book.build.execution import NotebookError, execute, run_concurrently
from crowdworth.book.build.notebook_text import SYNCED_DIGEST, source_digest, to_commit
from crowdworth.book.build.stored import REASON, lacks_data


def refresh_pair(chapter: Chapter) -> None:
    # The script is written before the execution, so that an edit made meanwhile is not lost.
    jupytext.write(to_commit(chapter), chapter.script, fmt="py:percent")
    # papermill writes each parameter on one line, however long. A syntax error is left to the kernel.
    subprocess.run([sys.executable, "-m", "ruff", "format", "--silent", chapter.script], check=False)
    notebook = execute(chapter, jupytext.read(chapter.script, fmt="py:percent"))
    notebook.metadata[SYNCED_DIGEST] = source_digest(notebook)
    nbformat.write(notebook, chapter.notebook)
    # Jupytext refuses to open a pair whose script is the older file.
    chapter.script.touch()


def main(names: Annotated[list[str] | None, typer.Argument(help="All of them if omitted.")] = None) -> None:
    """Execute the named notebooks with their parameters, and rewrite their .py and .ipynb files."""
    chapters = {chapter.name: chapter for chapter in find_chapters(Path.cwd())}
    if not chapters:
        raise typer.BadParameter("there is no notebooks/*.py here; run this from the project's root")
    if unknown := set(names or ()) - set(chapters):
        raise typer.BadParameter(
            f"no notebook {', '.join(sorted(unknown))}; choose from {', '.join(chapters)}"
        )
    chosen = [chapter for name, chapter in chapters.items() if not names or name in names]
    for chapter in list(filter(lacks_data, chosen)):
        typer.echo(f"Left notebooks/{chapter.name} alone: {REASON}")
        chosen.remove(chapter)
    try:
        for line in run_concurrently(refresh_pair, chosen):
            typer.echo(line)
    except NotebookError as error:
        typer.echo(error, err=True)
        raise typer.Exit(1) from None


if __name__ == "__main__":
    typer.run(main)
