"""The examples in the README and the manual are run as they are written."""

import inspect
import re
import shlex
from functools import cached_property
from pathlib import Path

import numpy as np
import pytest
from typer.testing import CliRunner

import crowdworth as package
from crowdworth import read_panel
from crowdworth.cli import app
from crowdworth.pools.crowd import priors

ROOT = Path(__file__).parents[1]
MANUAL = ROOT / "book" / "manual"


@pytest.fixture(autouse=True)
def _in_an_empty_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def blocks(page, language):
    found = re.findall(rf"^```{language}\n(.*?)^```", page.read_text(encoding="utf-8"), re.M | re.S)
    assert found
    return found


def crowdworth(*arguments):
    result = CliRunner().invoke(app, arguments, catch_exceptions=False)
    assert result.exit_code == 0, result.output


def follow(page):
    """Run each of a page's commands that has no placeholder and needs no cluster."""
    for line in re.findall(r"^\$ crowdworth (.*)", "".join(blocks(page, "console")), re.M):
        if not re.search(r"CONFIG|HOST", line):
            crowdworth(*shlex.split(line.replace(" configs/", f" {ROOT.as_posix()}/configs/"), comments=True))


@pytest.mark.parametrize("page", [ROOT / "README.md", MANUAL / "start.md"], ids=lambda page: page.name)
def test_a_first_run(page):
    follow(page)
    assert len(list(Path("pooled").iterdir())) >= 6


def test_the_appendix_lists_every_prior_with_its_value():
    page = (ROOT / "book/appendix/constants.md").read_text("utf-8").replace("−", "-")
    listed = dict(re.findall(r"^\| `([A-Z_]+)` \| (.*?) \|", page, re.M))
    assert list(listed) == [name for name in vars(priors) if name.isupper()]
    for name, values in listed.items():
        np.testing.assert_allclose(np.array(values.split(","), float), getattr(priors, name), atol=1e-3)


def test_the_reference():
    crowdworth("example")
    for code in blocks(MANUAL / "api.md", "python"):
        exec(code, {})
    assert Path("pooled/report.html").is_file()


def test_the_reference_lists_exactly_what_the_package_exports():
    listed = re.findall(r"^\.\. auto\w+:: crowdworth\.([\w.]+)", (MANUAL / "api.md").read_text("utf-8"), re.M)
    names = {}
    exec("from crowdworth import *", names)
    assert set(listed) == set(names) - {"__builtins__"}


def test_the_reference_explains_every_parameter_and_attribute():
    page, unexplained = (MANUAL / "api.md").read_text("utf-8"), []
    for name, members in re.findall(
        r"^\.\. auto\w+:: crowdworth\.(\w+).*(?:\n +:members: (.*))?", page, re.M
    ):
        thing = getattr(package, name)
        for each in [thing, *(getattr(thing, member) for member in members.split(", ") if member)]:
            docs = " ".join(inspect.getdoc(part) or "" for part in getattr(each, "__mro__", [each]))
            names = [
                key for key, value in vars(each).items() if isinstance(value, property | cached_property)
            ]
            names += [] if name.endswith("Error") else inspect.signature(each).parameters
            names = [key for key in names if key != "self" and not key.startswith("_")]
            unexplained += [(each.__qualname__, key) for key in names if not re.search(rf"\b{key}\b", docs)]
    assert unexplained == []


def test_the_first_runs_sample_rows_can_be_pooled():
    Path("mine.csv").write_text(blocks(MANUAL / "start.md", "text")[0])
    crowdworth("pool", "mine.csv", "--out", "pooled")


def test_the_sample_tables_say_the_same():
    panels = []
    for text in blocks(MANUAL / "files.md", "text"):
        Path("table.csv").write_text(text)
        panels.append(read_panel("table.csv").forecasts.drop(columns="line").to_numpy().tolist())
    assert (
        panels == [[["launch", "sales", 0.7], ["launch", "engineering", 0.4], ["merger", "sales", 0.2]]] * 2
    )


def test_running_freezing_and_opening_the_study():
    follow(MANUAL / "freeze.md")
    follow(MANUAL / "rerun.md")
    names = {}
    exec(blocks(MANUAL / "ledger.md", "python")[0], names)
    assert len(names["rows"]) == 30 * (400 + 5000)
    Path("mine.yml").write_text(blocks(MANUAL / "rerun.md", "yaml")[0])
    crowdworth("run", "mine.yml", "--out", "mine")
    crowdworth("verify", "mine")
