"""Results replace only earlier results, and all of them or none."""

from pathlib import Path

import pandas as pd
import pytest
from typer.testing import CliRunner

from crowdworth import InputError, pool_crowd, write_results
from crowdworth.cli import app
from crowdworth.report.folder import FILES
from crowdworth.report.summary import pooling_summary

CLEAN = Path(__file__).parent / "data/inputs/clean.csv"
FIRST_RELEASE = {
    "pooled.csv": "question,probability,n_forecasters,n_effective\nq61,0.4,5,3.0\n",
    "left-out.csv": "line,question,forecaster,reason\n",
    "forecasters.csv": "forecaster,group,group_size,stability,weight,resolved,open,log_loss,note\n",
    "model.json": '{"format":"crowdworth-model","version":1}',
    "report.html": '<!doctype html>\n<html lang="en">\n<head>\n<title>Crowd report: clean.csv</title>\n',
}


@pytest.fixture(scope="module")
def pooled():
    return pool_crowd(CLEAN)


def contents(folder):
    return {path.name: path.read_bytes() for path in folder.iterdir()}


def fill(folder, texts):
    for name, text in texts.items():
        (folder / name).write_text(text)
    return contents(folder)


def test_earlier_results_are_replaced(pooled, tmp_path):
    fill(tmp_path, FIRST_RELEASE)
    for _ in range(2):
        write_results(pooled, tmp_path)
    assert set(contents(tmp_path)) == set(FILES)
    assert "q64" in (tmp_path / "pooled.csv").read_text()


@pytest.mark.parametrize(
    ("name", "text"),
    [
        *((name, CLEAN.read_text()) for name in FILES),
        ("pooled.csv", FIRST_RELEASE["pooled.csv"].replace("\n", ",mine\n")),
    ],
    ids=[*FILES, "a column added"],
)
def test_the_input_or_another_of_the_users_files_is_kept(pooled, tmp_path, name, text):
    before = fill(tmp_path, FIRST_RELEASE | {name: text})
    with pytest.raises(InputError, match=name):
        write_results(pooled, tmp_path)
    assert CliRunner().invoke(app, ["pool", str(CLEAN), "--out", str(tmp_path)]).exit_code == 2
    assert contents(tmp_path) == before


def test_predict_minds_only_its_own_two_files(pooled, tmp_path):
    fill(tmp_path, {"forecasters.csv": CLEAN.read_text()})
    pooled.pool.save(tmp_path / "model.json")
    arguments = ["predict", tmp_path / "model.json", tmp_path / "forecasters.csv", "--out", tmp_path]
    assert CliRunner().invoke(app, list(map(str, arguments))).exit_code == 0


def test_a_file_that_is_open_elsewhere_leaves_the_old_set_whole(pooled, tmp_path, monkeypatch):
    before = fill(tmp_path, {name: FIRST_RELEASE[name] for name in list(FIRST_RELEASE)[1:]})
    replace = Path.replace

    def locked(path, target):
        if target.name == "forecasters.csv":
            raise PermissionError(13, "in use by another process")
        return replace(path, target)

    monkeypatch.setattr(Path, "replace", locked)
    with pytest.raises(InputError, match=r"forecasters\.csv.*close it"):
        write_results(pooled, tmp_path)
    assert contents(tmp_path) == before


def test_the_summary_looks_past_unanswered_questions():
    unanswered = pd.DataFrame({"question": list("abcdef"), "forecaster": "market"})
    summary = pooling_summary(pool_crowd(pd.concat([unanswered, pd.read_csv(CLEAN)])))
    assert any(line.startswith("Pooled: q61") for line in summary)
