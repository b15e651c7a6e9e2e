"""Read a notebook from whichever file of its pair was edited, and inject its parameters."""

import ast
import json
from hashlib import sha256
from typing import Any

import jupytext
import nbformat
import yaml
from nbformat import NotebookNode
from papermill.parameterize import parameterize_notebook
from papermill.translators import PythonTranslator

from crowdworth.book.build.chapters import Chapter

DEFAULTS_TAG = "parameters"
INJECTED_TAG = "injected-parameters"
SOLUTION_TAG = "solution"
SYNCED_DIGEST = "synced_digest"
KERNELSPEC = {"display_name": "Python 3", "language": "python", "name": "python3"}
_FOLDS_IN_JUPYTER = {
    SOLUTION_TAG: ["source_hidden", "outputs_hidden"],
    "remove-cell": ["source_hidden", "outputs_hidden"],
    "remove-input": ["source_hidden"],
    "hide-input": ["source_hidden"],
}


def has_tag(cell: NotebookNode, tag: str) -> bool:
    return tag in cell.metadata.get("tags", [])


def source_digest(notebook: NotebookNode) -> str:
    """Hash what an author writes: equal for the two files of a pair that is in sync."""
    cells = [(cell.cell_type, cell.source.strip(), cell.metadata.get("tags", [])) for cell in notebook.cells]
    return sha256(json.dumps(cells).encode()).hexdigest()


def read_source(chapter: Chapter) -> NotebookNode:
    """Read the file that was edited since the pair was last in sync; the newer one if both were."""
    script = jupytext.read(chapter.script, fmt="py:percent")
    if not chapter.notebook.exists():
        return script
    notebook = nbformat.read(chapter.notebook, as_version=4)
    synced = notebook.metadata.get(SYNCED_DIGEST)
    if source_digest(notebook) == synced:
        return script
    if source_digest(script) == synced:
        return notebook
    return notebook if chapter.notebook.stat().st_mtime > chapter.script.stat().st_mtime else script


def read_parameters(chapter: Chapter) -> dict[str, Any]:
    if not chapter.parameter_file.exists():
        return {}
    parameters = yaml.safe_load(chapter.parameter_file.read_text(encoding="utf-8")) or {}
    if not isinstance(parameters, dict):
        raise ValueError(f"{chapter.parameter_file} must map parameter names to values")
    return parameters


def values_in(cell: NotebookNode) -> dict[str, Any]:
    """What a `parameters` cell assigns."""
    assignments = [line for line in ast.parse(cell.source).body if isinstance(line, ast.Assign)]
    return {ast.unparse(line.targets[0]): ast.literal_eval(line.value) for line in assignments}


def to_commit(chapter: Chapter) -> NotebookNode:
    """The notebook with its file's values in the `parameters` cell. A second cell would undo a reader's."""
    notebook, parameters = _unexecuted(chapter), read_parameters(chapter)
    for cell in notebook.cells:
        if has_tag(cell, DEFAULTS_TAG) and (values := values_in(cell) | parameters) != values_in(cell):
            cell.source = "\n".join(f"{key} = {PythonTranslator.translate(values[key])}" for key in values)
    return without_run_details(notebook)


def parameterized(chapter: Chapter) -> NotebookNode:
    """The notebook as the build executes it, with the parameters of its file in `configs/` injected."""
    notebook = _unexecuted(chapter)
    if parameters := read_parameters(chapter):
        comment = f"Set in {chapter.parameter_file.relative_to(chapter.root).as_posix()}"
        notebook = parameterize_notebook(notebook, parameters, comment=comment)
    return without_run_details(notebook)


def _unexecuted(chapter: Chapter) -> NotebookNode:
    cells = read_source(chapter).cells
    for cell in cells:
        cell.metadata.setdefault("tags", [])  # papermill expects the key.
        if cell.cell_type == "code":
            cell.update(outputs=[], execution_count=None)
    return nbformat.v4.new_notebook(cells=cells, metadata={"kernelspec": KERNELSPEC, "papermill": {}})


def without_run_details(notebook: NotebookNode) -> NotebookNode:
    """Drop timings, paths, versions and random ids, so that equal results give equal files."""
    notebook.metadata = nbformat.from_dict(
        {
            "jupytext": {
                "cell_metadata_filter": "tags,-all",
                "formats": "ipynb,py:percent",
                "notebook_metadata_filter": "-jupytext.text_representation",
            },
            "kernelspec": KERNELSPEC,
            "language_info": {"name": "python", "pygments_lexer": "ipython3"},
        }
    )
    ids: set[str] = set()
    for cell in notebook.cells:
        tags = cell.metadata.get("tags", [])
        cell.metadata = {"tags": tags} if tags else {}
        if folds := [_FOLDS_IN_JUPYTER[tag] for tag in tags if tag in _FOLDS_IN_JUPYTER]:
            cell.metadata["jupyter"] = dict.fromkeys(folds[0], True)
        # An id made from the source survives the insertion of other cells.
        cell.id = sha256(cell.source.encode()).hexdigest()[:8]
        while cell.id in ids:
            cell.id = sha256(cell.id.encode()).hexdigest()[:8]
        ids.add(cell.id)
    return notebook
