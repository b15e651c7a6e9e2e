"""The four lessons as a student has them: self-contained, and true of whatever crowd they are given."""

import re
from pathlib import Path

import jupytext
import pytest

from crowdworth.book.build.chapters import Chapter, find_chapters
from crowdworth.book.build.execution import execute
from crowdworth.book.build.notebook_text import DEFAULTS_TAG, has_tag, values_in
from crowdworth.book.build.withholding import PREFACE, PUBLISHED_ONLY

ROOT = Path(__file__).parents[1]
LESSONS = ["model", "stage1", "stage2", "stage3"]


def shown_code(name):
    cells = jupytext.read(Chapter(ROOT, name).script).cells
    hidden = ("remove-input", "remove-cell")
    return [cell for cell in cells if cell.cell_type == "code" and not any(has_tag(cell, t) for t in hidden)]


@pytest.mark.parametrize("name", LESSONS)
def test_a_lesson_shows_no_import_of_ours_but_the_package_and_the_study(name):
    imported = re.findall(r"(?:from|import) (crowdworth\S*)", "\n".join(c.source for c in shown_code(name)))
    assert imported
    assert [module for module in imported if not re.fullmatch(r"crowdworth(\.study\..*)?", module)] == []


@pytest.mark.parametrize("name", LESSONS)
@pytest.mark.parametrize(
    "crowd",
    [
        {},
        {"forecasters": 3, "partition": [2, 1], "overlap": 0.05},
        {"forecasters": 2, "partition": [4], "overlap": 0, "strength": 1.5},
        {"forecasters": 30, "partition": [20, 2, 2], "overlap": 1, "questions": 12},
    ],
    ids=str,
)
def test_the_shown_code_runs_by_itself_and_agrees_with_the_library(name, crowd):
    parameters, *cells = shown_code(name)
    names = values_in(parameters) | crowd
    for cell in cells:
        exec(cell.source, names)
    assert names["crowd"].overlap == names["overlap"]


@pytest.mark.parametrize(
    ("forecasters", "overlap", "verdict"),
    [(10, 0.5, "worse than knowing nothing"), (3, 0.7, "worse than one of them"), (3, 0.05, "no worse than")],
)
def test_the_verdict_on_the_sum_follows_the_losses(forecasters, overlap, verdict):
    chapter = Chapter(ROOT, "model")
    notebook = jupytext.read(chapter.script)
    parameters = next(cell for cell in notebook.cells if has_tag(cell, DEFAULTS_TAG))
    parameters.source += f"\nforecasters = {forecasters}\noverlap = {overlap}"
    read = str([cell.get("outputs", cell.source) for cell in execute(chapter, notebook).cells])
    assert re.findall("worse than knowing nothing|worse than one of them|no worse than", read) == [verdict]


@pytest.mark.parametrize("chapter", find_chapters(ROOT), ids=lambda chapter: chapter.name)
def test_a_passage_about_the_books_results_says_so_in_the_notebook(chapter):
    for cell in jupytext.read(chapter.script).cells:
        tagged = any(tag.startswith(PUBLISHED_ONLY) for tag in cell.metadata.get("tags", []))
        assert tagged == cell.source.startswith(PREFACE), cell.source
