"""`crowdworth run` as its users meet it: unusual configs, reruns and mistakes."""

import json
import math
import shutil
import statistics
from pathlib import Path

import pandas as pd
import plain_study as plain
import pytest
import yaml
from numpy.testing import assert_allclose
from typer.testing import CliRunner

from crowdworth.cli import app
from crowdworth.runs import provenance
from crowdworth.runs.config_file import load_config

PILOT = Path(__file__).parents[1] / "configs" / "source-inference-development-v1.yml"


def cell(partition=(3, 1), overlap=0.8, strength=0.5, name="c"):
    return {"name": name, "partition": list(partition), "overlap": overlap, "strength": strength}


SMALL = {
    "phase": "p",
    "stage": 3,
    "seed": 1,
    "train": 30,
    "test": 9,
    "repetitions": 2,
    "conditions": [cell()],
}


@pytest.fixture(autouse=True)
def _in_an_empty_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def write(name="mine.yml", extra="", **changes):
    settings = {key: value for key, value in (SMALL | changes).items() if value is not None}
    Path(name).write_text(yaml.safe_dump(settings) + extra)
    return name


def run(*arguments, out="out", jobs=1):
    command = ["run", *map(str, arguments), "--out", out, "--jobs", str(jobs)]
    return CliRunner().invoke(app, command, catch_exceptions=False)


def contents(folder):
    return {path.relative_to(folder): path.read_bytes() for path in Path(folder).rglob("*") if path.is_file()}


def assert_refused(result, *phrases):
    assert (result.exit_code, result.stdout, len(result.stderr.splitlines())) == (2, "", 1)
    for phrase in phrases:
        assert phrase in result.stderr


def plain_scores(settings, condition, repetition):
    """Each method's two scores in one repetition, from the definitions alone."""
    partition, overlap, stage = condition["partition"], condition["overlap"], settings["stage"]

    def sample(split):
        stream = settings["seed"], f"p:{split}-{repetition}"
        if stage == 3:
            stream = plain.seed(settings["seed"], "p", condition["name"], repetition, split), split
        return plain.simulate(*stream, settings[split], partition, overlap, condition["strength"])

    (train, resolved), (test, outcomes) = sample("train"), sample("test")
    beta, n = plain.bisected_multiplier([sum(row) for row in train], resolved), sum(partition)
    weights = {"prior": [0] * n, "independent": [1] * n, "scalar": [beta] * n}
    weights["oracle"] = [1 / (1 + (size - 1) * overlap) for size in partition for _ in range(size)]
    if stage < 3:
        weights["individual"] = [1] + [0] * (n - 1)
    elif condition["strength"] == 0:
        weights["inferred_groups"] = [0] * n
    else:
        *_, learned, alpha = plain.source_groups(train, resolved)
        weights["inferred_groups"] = [alpha * weight for weight in learned]
    if stage == 2 and len(partition) > 1:
        weights["exchangeable_formula"] = [1 / (1 + (n - 1) * overlap)] * n
    signed = [[(2 * y - 1) * x for x in row] for row, y in zip(test, outcomes, strict=True)]
    right = {name: [plain.sigmoid(plain.dot(each, row)) for row in signed] for name, each in weights.items()}
    right["arithmetic_mean"] = [statistics.fmean(map(plain.sigmoid, row)) for row in signed]
    return {
        name: [statistics.fmean(-math.log(p) for p in each), statistics.fmean((1 - p) ** 2 for p in each)]
        for name, each in right.items()
    }


UNUSUAL = {
    "one forecaster": {"conditions": [cell([1])]},
    "strength 0": {"conditions": [cell(strength=0)]},
    "the smallest run": {"repetitions": 1, "train": 3, "test": 1},
    "150 forecasters": {"repetitions": 1, "conditions": [cell([149, 1])]},
    "long partition": {"conditions": [cell([1, 2] * 15, overlap=1)]},
    "mixed sizes": {"conditions": [cell([7], name="b"), cell([1, 1, 1], 0, name="a"), cell(strength=2)]},
    "huge seed": {"seed": 10**100},
}


@pytest.mark.parametrize("stage", [1, 2, 3])
@pytest.mark.parametrize("case", UNUSUAL)
def test_unusual_configs_score_as_plain_loops_do(case, stage):
    settings = SMALL | UNUSUAL[case] | {"stage": stage}
    assert run(write(**settings)).exit_code == 0
    scores = pd.read_csv("out/p/scores.csv")
    assert list(scores) == ["condition", "repetition", "method", "log_loss", "brier"]
    expected = {
        (condition["name"], repetition, method): both
        for condition in settings["conditions"]
        for repetition in range(settings["repetitions"])
        for method, both in plain_scores(settings, condition, repetition).items()
    }
    scores = scores.set_index(["condition", "repetition", "method"])
    assert sorted(scores.index) == sorted(expected)
    assert_allclose(scores.loc[list(expected)], list(expected.values()), rtol=0, atol=1e-11)


def test_jobs_never_change_a_byte():
    configs = write(repetitions=5), write("other.yml", phase="q", stage=2), PILOT
    assert [run(*configs, out=f"jobs-{jobs}", jobs=jobs).exit_code for jobs in (1, 2)] == [0, 0]
    assert contents("jobs-1") == contents("jobs-2")


def test_seed_option_replaces_the_configs_seed():
    run(write(seed=0), out="edited")
    run(write(), "--seed", 0)
    assert contents("out/p")[Path("scores.csv")] == contents("edited/p")[Path("scores.csv")]


@pytest.mark.parametrize(("options", "published"), [([], True), (["--seed", 5], False)])
def test_another_seed_is_not_the_published_run(options, published):
    assert ("(the published run)" in run(PILOT, *options).stdout) is published
    assert json.loads(Path("out", PILOT.stem, "manifest.json").read_bytes())["published"] is published


def test_a_result_is_reused_whatever_the_comments():
    assert "computed" in run(write()).stdout
    written = Path("out/p/scores.csv").stat().st_mtime_ns
    assert "already there" in run(write(extra="# A note.\n")).stdout
    assert Path("out/p/scores.csv").stat().st_mtime_ns == written


def test_a_different_result_is_never_overwritten():
    run(write())
    before = contents("out")
    assert_refused(run(write("new.yml", phase="q"), write(train=31)), "another train", "--out")
    assert contents("out") == before


def test_results_of_other_sources_are_never_reused(monkeypatch):
    copy = shutil.copytree(provenance.PACKAGE, Path("copy"))
    monkeypatch.setattr(provenance, "PACKAGE", copy)
    run(write())
    with (copy / "study" / "simulator.py").open("a") as source:
        source.write("CHANGED = True\n")
    assert_refused(run(write()), "other source code")


@pytest.mark.parametrize(
    ("name", "text", "phrase"),
    [
        ("scores.csv", "edited", "scores.csv is missing or has changed"),
        ("manifest.json", "[]", "not a finished result"),
        ("manifest.json", '{"key": "k", "files": 1, "config": 1}', "not a finished result"),
    ],
)
def test_a_damaged_result_is_not_reused(name, text, phrase):
    run(write())
    Path("out/p", name).write_text(text)
    assert_refused(run(write()), phrase)


@pytest.mark.parametrize("out", ["taken", "taken/below"])
def test_out_must_not_be_a_file(out):
    Path("taken").write_text("mine")
    assert_refused(run(write(), out=out), "--out", "taken is a file")
    assert Path("taken").read_text() == "mine"


def test_two_configs_cannot_share_a_phase():
    assert_refused(run(write(), write("other.yml", phase="P")), "phase", "rename")
    assert not Path("out").exists()


@pytest.mark.parametrize(
    ("changes", "key", "allowed"),
    [
        ({"train": None}, "train", "required are phase"),
        ({"train": None, "trian": 30}, "trian", "allowed are phase"),
        ({"train": 2}, "train", "greater than or equal to 3"),
        ({"train": 30.5}, "train", "integer"),
        ({"test": True}, "test", "integer"),
        ({"test": 10**9}, "test", "1000000"),
        ({"repetitions": 0}, "repetitions", "greater than or equal to 1"),
        ({"stage": 4}, "stage", "less than or equal to 3"),
        ({"seed": -1}, "seed", "greater than or equal to 0"),
        ({"seed": None, "extra": "seed: 1:30\n"}, "seed", "integer"),
        ({"seed": None, "extra": f"seed: {'9' * 5000}\n"}, "seed", "integer"),
        ({"extra": "seed: 2\n"}, "seed", "given twice"),
        ({"level": 95}, "level", "less than 1"),
        ({"phase": "../up"}, "phase", "letter or digit"),
        ({"conditions": []}, "conditions", "at least one"),
        ({"conditions": cell()}, "conditions", "list"),
        ({"conditions": [3]}, "conditions.0", "partition, overlap"),
        ({"conditions": [cell(), cell()]}, "conditions", "allowed once"),
        ({"conditions": [cell() | {"rho": 1}]}, "conditions.0.rho", "overlap"),
        ({"conditions": [cell([])]}, "conditions.0.partition", "at least one"),
        ({"conditions": [cell([0])]}, "conditions.0.partition.0", "greater than or equal to 1"),
        ({"conditions": [cell([10**12])]}, "partition", "at most 1,000"),
        ({"conditions": [cell(overlap=1.5)]}, "conditions.0.overlap", "less than or equal to 1"),
        ({"conditions": [cell(overlap=math.nan)]}, "conditions.0.overlap", "number"),
        ({"conditions": [cell(strength=-1)]}, "conditions.0.strength", "greater than or equal to 0"),
        ({"grid": {"partitions": [9, 1], "overlaps": [0]}}, "grid.partitions.0", "list"),
        ({"grid": {"partitions": [[2]]}}, "grid.overlaps", "required are partitions, overlaps"),
        ({"grid": 3}, "grid", "partitions, overlaps"),
        ({"gates": [{"against": "best", "below": 0}]}, "gates.against", "oracle"),
    ],
)
def test_a_bad_config_gets_one_message_and_nothing_is_written(changes, key, allowed):
    assert_refused(run(write("good.yml", phase="q"), write(**changes)), "mine.yml", f"{key}:", allowed)
    assert not Path("out").exists()


@pytest.mark.parametrize(
    "text",
    [
        b"",
        b"- 1",
        b"a: [",
        b"\xff\x00",
        b"a: 1\n---\nb: 2",
        b"a: 2024-13-45",
        b"[" * 1000,
        b"a: !!int [1]",
        None,
    ],
    ids=lambda text: repr(text)[:20],
)
def test_a_file_that_is_no_config_gets_one_message(text):
    if text is not None:
        Path("mine.yml").write_bytes(text)
    assert_refused(run("mine.yml"), "mine.yml")
    assert not Path("out").exists()


@pytest.mark.parametrize(
    ("key", "text", "value"),
    [("seed", "010", 10), ("seed", "09", 9), ("test", "1_000", 1000), ("level", "9e-1", 0.9)],
)
def test_numbers_mean_what_they_look_like(key, text, value):
    assert getattr(load_config(write(**{key: None}, extra=f"{key}: {text}\n")), key) == value


def test_it_prints_the_scores_the_recovery_and_the_gates_also_when_nothing_is_computed():
    gates = [{"against": "prior", "below": 5}, {"against": "oracle", "below": -5}]
    settings = SMALL | {"conditions": [cell(overlap=1), cell(overlap=0, name="free")], "gates": gates}
    name = write(**settings)
    first, again = (run(name).stdout.splitlines()[1:] for _ in range(2))
    assert first == again
    rows = [line.split() for line in first]
    assert rows[1] == ["condition", "mean", "sum", "discount", "groups", "oracle", "recovered"]
    scores = pd.read_csv("out/p/scores.csv").groupby(["condition", "method"])["log_loss"].mean()
    methods = ["arithmetic_mean", "independent", "scalar", "inferred_groups", "oracle"]
    for row, (condition, recovered) in zip(rows[2:4], [("c", "2/2"), ("free", "n/a")], strict=True):
        assert row == [condition, *(f"{scores[condition, method]:.5f}" for method in methods), recovered]
    assert [(row[3], row[-1]) for row in rows[6:]] == [("prior", "passed"), ("oracle", "FAILED")] * 2
