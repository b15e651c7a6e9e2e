"""The committed notebooks agree with their scripts and with their parameter files."""

import ast
from pathlib import Path

import jupytext
import pytest

from crowdworth.book.build.chapters import find_chapters
from crowdworth.book.build.notebook_text import DEFAULTS_TAG, INJECTED_TAG, has_tag, read_parameters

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
def test_injected_cell_equals_the_parameter_file(chapter):
    cells = jupytext.read(chapter.notebook).cells
    injected = {
        assignment.targets[0].id: ast.literal_eval(assignment.value)
        for cell in cells
        if has_tag(cell, INJECTED_TAG)
        for assignment in ast.parse(cell.source).body
    }
    assert sum(has_tag(cell, DEFAULTS_TAG) for cell in cells) == 1
    assert injected == read_parameters(chapter), "run `make notebooks`"
