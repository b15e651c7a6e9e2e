"""`pool` and `predict`, from a file to the files that they write."""

import re
from pathlib import Path

import pandas as pd
import pytest
from typer.testing import CliRunner

from crowdworth import backtest, pool_crowd, read_panel
from crowdworth.cli import app
from crowdworth.panels import sampling
from crowdworth.report.folder import FILES

INPUTS = Path(__file__).parent / "data/inputs"
CLEAN = INPUTS / "clean.csv"


def run(*arguments):
    return CliRunner().invoke(app, list(map(str, arguments)), catch_exceptions=False)


def text_table(path=CLEAN):
    return pd.read_csv(path, dtype=str, keep_default_na=False)


def contents(folder):
    return {path.name: path.read_bytes() for path in folder.iterdir()}


def changed(rows, **values):
    table = text_table()
    table.loc[table.eval(rows), list(values)] = list(values.values())
    return table


def percents(sign):
    return text_table().assign(probability=lambda t: t["probability"].str[2:] + sign)


@pytest.fixture(scope="module")
def out(tmp_path_factory):
    folder = tmp_path_factory.mktemp("out")
    assert run("pool", CLEAN, "--out", folder).exit_code == 0
    assert set(contents(folder)) == set(FILES)
    return folder


@pytest.mark.parametrize(
    ("table", "options"),
    [
        (percents("%"), {}),
        (percents(""), {"percent": True}),
        (text_table().replace({"outcome": {"0": "No", "1": "YES"}}), {}),
        (text_table(INPUTS / "updates.csv"), {}),
        (pd.concat([text_table(), text_table()[:5].assign(question="q99", outcome="annulled")]), {}),
    ],
)
def test_the_same_forecasts_count(table, options):
    found, clean = (
        read.table(read.questions.index) for read in (read_panel(table, **options), read_panel(CLEAN))
    )
    pd.testing.assert_frame_equal(found, clean, check_like=True)


def test_row_order_changes_nothing():
    table = text_table(INPUTS / "updates.csv")
    one, other = pool_crowd(table), pool_crowd(table.sample(frac=1, random_state=0))
    shuffled = other.probabilities.sort_values("question", ignore_index=True)
    pd.testing.assert_frame_equal(one.probabilities.sort_values("question", ignore_index=True), shuffled)
    pd.testing.assert_frame_equal(one.forecasters, other.forecasters)
    pd.testing.assert_frame_equal(one.backtest.scores, other.backtest.scores)
    assert one.interval == pytest.approx(other.interval)


@pytest.mark.parametrize(
    ("table", "message"),
    [
        (percents(""), "line 2.*--percent"),
        (changed("index == 29", probability="-0.01"), "line 31.*--missing=-0.01"),
        (changed("question == 'q07'", outcome="0.37"), "q07.*never rounded"),
        (pd.concat([text_table(), text_table()[8:9].assign(probability="0.9")]).iloc[:, :4], "10 and 322"),
    ],
)
def test_a_refusal_leaves_the_output_whole(out, tmp_path, table, message):
    table.to_csv(tmp_path / "in.csv", index=False)
    before, result = contents(out), run("pool", tmp_path / "in.csv", "--out", out)
    assert result.exit_code == 2
    assert re.search(message, result.stderr)
    assert contents(out) == before


@pytest.mark.parametrize(
    ("table", "says"),
    [
        (changed("index in (13, 304)", probability="1"), "Clipped"),
        (changed("index in (19, 300)", probability="#N/A"), "2 no forecast"),
        (text_table().query("outcome != '0'"), "outcome"),
        (text_table().query("outcome == ''"), "(?i)nothing"),
        (text_table().query("forecaster == 'market'"), "Independent forecasts: 1.0"),
        (changed("index == 300", forecaster="new-model"), "cautious weight: new-model"),
        (text_table().query("outcome == '' or question == 'q01'"), "1 resolved"),
        (text_table().query("outcome == '' or question <= 'q02'"), "2 resolved"),
        (text_table().query("question <= 'q08'"), "no open question"),
    ],
)
def test_thin_or_odd_histories_are_pooled(tmp_path, table, says):
    table.to_csv(tmp_path / "in.csv", index=False)
    result = run("pool", tmp_path / "in.csv", "--out", tmp_path)
    assert re.search(says, result.stdout), result.output
    pooled = pd.read_csv(tmp_path / "pooled.csv")
    assert set(pooled["question"]) == set(table["question"][table["outcome"] == ""])
    assert pooled["probability"].between(0.001, 0.999).all()


def test_names_survive_as_text_through_the_model(tmp_path):
    names = ["007", "7", "NA", "None", "1.0", "1e5", "Total", 'a "b", c', "a\nb", "a\rb", "李", "$x^$", "<b>"]
    formulas = ["=1+1", "@x", "-x", "+x"]
    everyone = names + formulas
    rows = [
        (q, f, (1 + (i + 1) * (j + 2) % 19) / 21, "" if q == f or j % 2 else str(j // 2 % 2))
        for j, q in enumerate(everyone)
        for i, f in enumerate(everyone)
    ]
    table = pd.DataFrame(rows, columns=["question", "forecaster", "probability", "outcome"])
    table.to_csv(source := tmp_path / "in.csv", index=False, quoting=1)
    assert run("pool", source, "--out", tmp_path).exit_code == 0
    result = run("predict", tmp_path / "model.json", source, "--out", tmp_path / "new")
    assert "No history" not in result.stdout
    assert (tmp_path / "new/pooled.csv").read_bytes() == (tmp_path / "pooled.csv").read_bytes()
    written = {*names, *(f"'{name}" for name in formulas)}
    assert set(text_table(tmp_path / "forecasters.csv")["forecaster"]) == written
    assert set(text_table(tmp_path / "new/left-out.csv")["forecaster"]) == written
    assert set(text_table(tmp_path / "pooled.csv")["question"]) == {
        f"'{name}" if name in formulas else name for name in everyone[1::2]
    }


def test_bad_paths_are_refused(out, tmp_path):
    (source := tmp_path / "pooled.csv").write_bytes(CLEAN.read_bytes())
    for file, folder in ((source, source), (source, tmp_path), (tmp_path / "absent", out), (tmp_path, out)):
        assert run("pool", file, "--out", folder).exit_code == 2
    assert source.read_bytes() == CLEAN.read_bytes()


def test_a_failed_write_leaves_the_old_files(out, tmp_path, monkeypatch):
    text_table()[280:].to_csv(tmp_path / "in.csv", index=False)
    before, write = contents(out), Path.write_text

    def full_disk(path, *arguments, **options):
        if path.name == "report.html":
            raise OSError("No space left on device")
        return write(path, *arguments, **options)

    monkeypatch.setattr(Path, "write_text", full_disk)
    assert run("pool", tmp_path / "in.csv", "--out", out).exit_code == 2
    assert contents(out) == before


def test_predict_refuses_damaged_models_and_strangers(out, tmp_path):
    model = (out / "model.json").read_bytes()
    for damaged in (b"", b"[]", b"{}", b"\xff\xfe\x00", model[:200], model.replace(b'"calibration"', b'"x"')):
        (tmp_path / "model.json").write_bytes(damaged)
        assert run("predict", tmp_path / "model.json", CLEAN, "--out", tmp_path).exit_code == 2
    (tmp_path / "in.csv").write_text("question,stranger\nq,0.5\n")
    assert (
        "None of these" in run("predict", out / "model.json", tmp_path / "in.csv", "--out", tmp_path).stderr
    )


def test_a_large_panel_is_sampled_by_whole_events(monkeypatch):
    table = text_table().assign(event=lambda t: t.index // 10)
    whole = pool_crowd(table)
    monkeypatch.setattr(sampling, "MOST_CELLS", 150)
    part = pool_crowd(table)
    assert "30 of the 60" in part.sample
    pd.testing.assert_frame_equal(part.probabilities, whole.probabilities)
    tested = table[table["question"].isin(part.backtest.outcomes.index)]
    assert set(tested.groupby("event").size()) == {10}
    assert "uses a sample" not in backtest(table, full=True).design
