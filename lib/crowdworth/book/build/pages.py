"""An executed notebook as a page of the book."""

import nbformat
from nbformat import NotebookNode

from crowdworth.book.build.chapters import Chapter
from crowdworth.book.build.notebook_text import DEFAULTS_TAG, INJECTED_TAG, SOLUTION_TAG, has_tag
from crowdworth.book.build.source import ARCHIVE
from crowdworth.book.build.withholding import with_directives

_HOW_TO_RUN = """\
````{{dropdown}} Run this chapter yourself
Download <a href="../{archive}" download>the book's source</a>, which holds this notebook and the library
that it calls, and unzip it. With Python 3.11 or later:

```console
$ cd crowdworth
$ make lab
```

Open `notebooks/{name}.ipynb`, change the first code cell, and choose *Run All Cells*.
Without make, run `pip install -r requirements.txt` and then `jupyter lab`.
You can also <a href="{name}.ipynb" download>download this notebook alone</a>.
````"""
_SOLUTION_PROMPTS = {"code_prompt_show": "Show the solution", "code_prompt_hide": "Hide the solution"}


def page_of(chapter: Chapter) -> NotebookNode:
    notebook = nbformat.read(chapter.executed, as_version=4)
    injected = any(has_tag(cell, INJECTED_TAG) for cell in notebook.cells)
    for cell in notebook.cells:
        if injected and has_tag(cell, DEFAULTS_TAG):
            # The page shows the values that were used, not the defaults that they replaced.
            cell.metadata.tags.append("remove-cell")
        if has_tag(cell, SOLUTION_TAG):
            cell.metadata.tags.append("hide-cell")
            cell.metadata.mystnb = _SOLUTION_PROMPTS
        if cell.cell_type == "markdown":
            cell.source = with_directives(cell)
    first_code = next((at for at, cell in enumerate(notebook.cells) if cell.cell_type == "code"), 1)
    how_to_run = _HOW_TO_RUN.format(archive=ARCHIVE, name=chapter.name)
    notebook.cells.insert(first_code, nbformat.v4.new_markdown_cell(how_to_run, id="how-to-run"))
    return notebook
