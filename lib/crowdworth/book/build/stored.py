"""A notebook with a cell tagged `needs-public-data` keeps its stored outputs until the data is fetched.

Stored outputs come without exported files, so no other page may include one from such a notebook.
"""

import nbformat
from nbformat import NotebookNode

from crowdworth.book.build.chapters import Chapter
from crowdworth.book.build.execution import NotebookError
from crowdworth.book.build.notebook_text import has_tag, read_source
from crowdworth.datasets.cache import data_folder
from crowdworth.datasets.registry import FILES

NEEDS_DATA = "needs-public-data"
REASON = "its data is not here; `crowdworth fetch` downloads it"
NOTICE = """:::{note}
This page shows the notebook's stored outputs. It was not executed for this build, because its data was not
there. To recompute it, run `crowdworth fetch` and build the book again.
:::"""


def lacks_data(chapter: Chapter) -> bool:
    """A damaged file counts as there, so that the notebook reports it instead of being passed over."""
    needs_data = any(has_tag(cell, NEEDS_DATA) for cell in read_source(chapter).cells)
    return needs_data and not all((data_folder() / file.name).is_file() for file in FILES)


def stored_notebook(chapter: Chapter) -> NotebookNode:
    """The committed notebook, with a notice under its title."""
    if not chapter.notebook.exists():
        raise NotebookError(f"notebooks/{chapter.name} has no stored outputs, and {REASON}")
    notebook = nbformat.read(chapter.notebook, as_version=4)
    notebook.cells.insert(1, nbformat.v4.new_markdown_cell(NOTICE, id="stored-outputs"))
    return notebook
