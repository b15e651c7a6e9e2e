"""The committed notebooks agree with their scripts and with their parameter files."""

import re
from itertools import pairwise
from pathlib import Path

import jupytext
import pytest

from crowdworth.book.build.chapters import Chapter, find_chapters
from crowdworth.book.build.execution import execute
from crowdworth.book.build.notebook_text import (
    DEFAULTS_TAG,
    INJECTED_TAG,
    SOLUTION_TAG,
    has_tag,
    read_parameters,
    values_in,
)

ROOT = Path(__file__).parents[1]
each_chapter = pytest.mark.parametrize("chapter", find_chapters(ROOT), ids=lambda chapter: chapter.name)


def written_cells(path):
    cells = jupytext.read(path).cells
    return [(cell.cell_type, cell.source.strip(), cell.metadata.get("tags", [])) for cell in cells]


def test_every_notebook_has_a_script():
    notebooks = set(ROOT.glob("notebooks/*.ipynb"))
    assert notebooks == {chapter.notebook for chapter in find_chapters(ROOT)}


@each_chapter
def test_pair_is_in_sync(chapter):
    assert written_cells(chapter.script) == written_cells(chapter.notebook), "run `make notebooks`"


@each_chapter
def test_the_parameters_cell_comes_first_and_equals_its_file_and_nothing_undoes_it(chapter):
    first, *others = [cell for cell in jupytext.read(chapter.notebook).cells if cell.cell_type == "code"]
    assert has_tag(first, DEFAULTS_TAG)
    assert values_in(first) == read_parameters(chapter), "run `make notebooks`"
    assert not any(has_tag(cell, INJECTED_TAG) or has_tag(cell, DEFAULTS_TAG) for cell in others)


def test_a_readers_edit_to_the_first_cell_takes_effect():
    chapter = Chapter(ROOT, "model")
    notebook = jupytext.read(chapter.notebook)
    first = next(cell for cell in notebook.cells if cell.cell_type == "code")
    first.source = first.source.replace("overlap = 0.5", "overlap = 0.25")
    assert "formula: 3.08" in str(execute(chapter, notebook))


@each_chapter
def test_every_exercise_has_a_solution_that_runs_and_is_folded(chapter):
    cells = jupytext.read(chapter.notebook).cells
    for cell, following in pairwise(cells):
        if re.search(r"^\*\*\d\.\*\*", cell.source, re.M):
            assert has_tag(following, SOLUTION_TAG)
            assert following.outputs
            assert following.metadata.jupyter == {"source_hidden": True, "outputs_hidden": True}


@each_chapter
def test_publishing_calls_are_hidden(chapter):
    for cell in jupytext.read(chapter.notebook).cells:
        if cell.cell_type == "code" and "glue_" in cell.source:
            assert {"hide-input", "remove-input", "remove-cell"} & set(cell.metadata.get("tags", []))
