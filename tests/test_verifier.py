"""The verifier against right, altered and damaged ledgers. The runner is used only through its command."""

import hashlib
import json
import os
import random
import shutil
import signal
import subprocess
import sys
import sysconfig
from pathlib import Path

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.parquet as pq
import pytest
from scipy.special import expit

from crowdworth.verifier import verify
from crowdworth.verifier.bootstrap import resamples
from crowdworth.verifier.cell_diagnostics import check_gap
from crowdworth.verifier.findings import Checker, Failure, Findings
from crowdworth.verifier.fits import best_slope, check_fit, check_slope

VERSION_1 = Path(__file__).parent / "data" / "ledger-v1"
PILOT = Path(__file__).parents[1] / "configs" / "source-inference-development-v1.yml"
CELL = "groups-2-1-rho0.9"
ROWS, FITS = "rows/repetition-0001.parquet", "fits/repetition-0001.parquet"
TRAIN, TEST = 30, 6
EDGES = {
    "partitions": [[1], [4], [3, 1]],
    "overlaps": [0, 1e-15, 0.5, 1],
    "strengths": [0, 1e-200, 1e-9, 0.5, 100],
}
GATES = [{"against": "oracle", "below": 0}, {"against": "oracle", "below": 1}]
UNUSUAL = {
    f"stage{stage}-train{train}": {
        "stage": stage,
        "train": train,
        "test": test,
        "repetitions": repetitions,
        "grid": EDGES,
        "gates": GATES,
    }
    for stage, train, test, repetitions in [(1, 5, 9, 3), (2, 3, 1, 1), (3, 3, 1, 1), (3, 40, 20, 2)]
}


@pytest.fixture(scope="module")
def fresh(tmp_path_factory):
    folder = tmp_path_factory.mktemp("fresh")
    for name, config in UNUSUAL.items():
        text = json.dumps({"phase": name, "seed": 2**70, "level": 0.8, **config})
        # YAML reads an exponent as a number only after a decimal point.
        (folder / f"{name}.yml").write_text(text.replace("1e-", "1.0e-"))
    command = Path(sysconfig.get_path("scripts")) / "crowdworth"
    configs = [PILOT, *folder.glob("*.yml")]
    subprocess.run([command, "run", *configs, "--out", folder / "runs", "--jobs", "1"], check=True)
    return folder / "runs"


@pytest.fixture
def ledgers(tmp_path):
    return shutil.copytree(VERSION_1, tmp_path / "runs")


@pytest.fixture
def phase(ledgers):
    return ledgers / "tiny-stage-3"


@pytest.fixture
def check():
    return Checker(Findings(), Failure())


def edit_manifest(phase, change):
    manifest = json.loads((phase / "manifest.json").read_text())
    change(manifest)
    (phase / "manifest.json").write_text(json.dumps(manifest))


def refresh_checksum(phase, name):
    checksum = hashlib.sha256((phase / name).read_bytes()).hexdigest()
    edit_manifest(phase, lambda manifest: manifest["files"].update({name: checksum}))


def edit(phase, name, change):
    """Let `change` alter a file's rows in place, then cover the tracks."""
    path = phase / name
    if path.suffix == ".csv":
        rows = pd.read_csv(path, dtype=str, keep_default_na=False).to_dict("records")
        change(rows)
        pd.DataFrame(rows).to_csv(path, index=False)
    else:
        table = pq.read_table(path)
        rows = table.to_pylist()
        change(rows)
        pq.write_table(pa.Table.from_pylist(rows, table.schema), path, row_group_size=7)
    refresh_checksum(phase, name)


def failures(*folders):
    receipt = verify(folders)
    assert not receipt.passed
    assert receipt.path.name.endswith("-failed.json")
    return "\n".join(map(str, receipt.failures))


def test_a_version_1_ledger_verifies_with_true_counts(ledgers):
    calls = []
    receipt = verify([ledgers], jobs=2, progress=lambda *call: calls.append(call))
    assert receipt.failures == []
    assert receipt.totals == {"fits": 8, "rows": 200, "predictions": 300, "intervals": 46, "gates": 4}
    assert calls == [(1, 4), (2, 4), (3, 4), (4, 4)]


@pytest.mark.skipif(os.name != "posix", reason="needs POSIX signals")
def test_workers_end_when_the_verifier_is_killed(ledgers):
    script = (
        "import os, sys; from crowdworth.verifier import verify;"
        "verify(sys.argv[1:], jobs=2, progress=lambda *_: os.kill(os.getpid(), 9))"
    )
    command = [sys.executable, "-c", script, ledgers]
    with subprocess.Popen(command, stdout=subprocess.PIPE, start_new_session=True) as process:
        try:
            # The workers hold the pipe, so it closes only when the last has gone.
            process.communicate(timeout=60)
        except subprocess.TimeoutExpired:
            os.killpg(process.pid, signal.SIGKILL)
            pytest.fail("The workers outlived the verifier.")
    assert process.returncode == -signal.SIGKILL


def test_unusual_configs_and_the_published_pilot_verify(fresh):
    receipt = verify([fresh], jobs=1)
    assert receipt.failures == []
    published = {phase["phase"]: phase["published"] for phase in receipt.phases}
    assert published == dict.fromkeys(UNUSUAL, False) | {PILOT.stem: True}


@pytest.mark.parametrize("library", ["pandas", "pyarrow"])
def test_an_unaltered_rewrite_passes(ledgers, library):
    for phase in ledgers.iterdir():
        for name in json.loads((phase / "manifest.json").read_text())["files"]:
            if library == "pyarrow":
                edit(phase, name, lambda rows: None)
            elif name.endswith(".csv"):
                pd.read_csv(phase / name).to_csv(phase / name, index=False)
            else:
                pd.read_parquet(phase / name).to_parquet(phase / name)
            refresh_checksum(phase, name)
    assert verify([ledgers]).failures == []


def nudge(value):
    return [nudge(value[0]), *value[1:]] if isinstance(value, list) else float(value) - 1e-8


@pytest.mark.parametrize(
    ("name", "row", "field", "change", "place"),
    [
        (ROWS, 9, "forecasts", nudge, "repetition 1, split train, row 9, field forecasts[0]"),
        (ROWS, 9, "forecasts", lambda old: old[1:], "row 9, field length of forecasts"),
        (ROWS, TRAIN + 2, "outcome", lambda old: 1 - old, "repetition 1, split test, row 2, field outcome"),
        (ROWS, TRAIN + 2, "scalar", nudge, "repetition 1, split test, row 2, field scalar"),
        (ROWS, TRAIN, "prior", lambda _: 1e-15, "split test, row 0, field prior"),
        (ROWS, 3, "stream_seed", lambda _: "1", "split train, row 3, field stream_seed"),
        (ROWS, 3, "oracle", lambda _: 0.0, "split train, row 3, field oracle"),
        (FITS, 0, "beta", nudge, "repetition 1, field beta"),
        (FITS, 0, "weights", nudge, "repetition 1, field weights[0]"),
        (FITS, 0, "correlations", nudge, "repetition 1, field correlations[0]"),
        ("summaries.parquet", 2, "repaired", lambda old: old + 1, "repetition 1, field repaired"),
        ("scores.csv", 9, "log_loss", nudge, "repetition 1, row scalar, field log_loss"),
        ("contrasts.csv", 3, "upper", nudge, "row log_loss / inferred_groups / scalar, field upper"),
        ("gates.csv", 0, "passed", lambda _: "True", "row inferred_groups / independent, field passed"),
        ("cells.csv", 0, "gap_closed", nudge, "field gap_closed"),
    ],
)
def test_one_altered_value_is_named(phase, name, row, field, change, place):
    edit(phase, name, lambda rows: rows[row].update({field: change(rows[row][field])}))
    (line,) = failures(phase).splitlines()
    assert line.startswith(f"phase tiny-stage-3, file {name}, cell {CELL}")
    assert f"{place}: stored " in line


@pytest.mark.parametrize("stage", [2, 3])
@pytest.mark.parametrize("name", [ROWS, FITS, "summaries.parquet"])
def test_nan_is_caught_in_every_parquet_column(ledgers, stage, name):
    phase = ledgers / f"tiny-stage-{stage}"
    table = pq.read_table(phase / name)
    for field in [field.name for field in table.schema if field.type == pa.float64()]:
        rows = table.to_pylist()
        rows[-1][field] = float("nan")
        pq.write_table(pa.Table.from_pylist(rows, table.schema), phase / name)
        refresh_checksum(phase, name)
        assert f"field {field}: stored nan" in failures(phase)


@pytest.mark.parametrize("stage", [2, 3])
@pytest.mark.parametrize("name", ["scores.csv", "methods.csv", "contrasts.csv", "gates.csv", "cells.csv"])
def test_nan_is_caught_in_every_csv_column(ledgers, stage, name):
    phase = ledgers / f"tiny-stage-{stage}"
    keys = {"condition", "repetition", "metric", "method", "against"}
    fields = set(pd.read_csv(phase / name).columns) - keys
    edit(phase, name, lambda rows: rows[0].update(dict.fromkeys(fields, "nan")))
    # The gap has no meaning without its status.
    assert {failure.field for failure in verify([phase]).failures} == fields - {"gap_closed"}


def test_a_dropped_repetition_is_caught(phase):
    for name in (ROWS, FITS):
        (phase / name).unlink()
        edit_manifest(phase, lambda manifest, name=name: manifest["files"].pop(name))
    assert f"file {ROWS}: is missing" in failures(phase)


def test_a_doubled_repetition_is_caught_though_relabelled(phase):
    for name in (ROWS, FITS):
        shutil.copy(phase / name.replace("0001", "0000"), phase / name)
        edit(phase, name, lambda rows: [row.update(repetition=1) for row in rows])
    assert "repetition 1, split train, row 0, field stream_seed" in failures(phase)


@pytest.mark.parametrize(
    ("name", "change", "message"),
    [
        ("scores.csv", lambda rows: rows.pop(0), "repetition 0, row prior: the row is missing"),
        ("scores.csv", lambda rows: rows.append(rows[0]), "repetition 0, row prior: the row is doubled"),
        ("summaries.parquet", lambda rows: rows.pop(), "has 3 rows, but the config declares 4"),
        (ROWS, lambda rows: rows.append(rows[0]), "has 73 rows, but the config declares 72"),
        (FITS, lambda rows: rows.reverse(), "field condition"),
    ],
)
def test_dropped_doubled_and_moved_rows_are_caught(phase, name, change, message):
    edit(phase, name, change)
    assert message in failures(phase)


def test_train_swapped_with_test_is_caught(phase):
    def swap(rows):
        for train, test in zip(rows[:TEST], rows[TRAIN:], strict=False):
            for field in ("outcome", "forecasts"):
                train[field], test[field] = test[field], train[field]

    edit(phase, ROWS, swap)
    found = failures(phase)
    assert "repetition 1, split train, row " in found
    assert "repetition 1, split test, row " in found


@pytest.mark.parametrize(("leak", "field"), [("test outcomes", "beta"), ("true groups", "groups[1]")])
def test_a_fit_that_cheats_is_caught_though_its_predictions_and_scores_follow(phase, leak, field):
    # In this cell and repetition the honest learner misses the one true group.
    rows = pq.read_table(phase / ROWS).to_pylist()[-TRAIN - TEST :]
    fit = pq.read_table(phase / FITS).to_pylist()[-1]
    sums = np.array([sum(row["forecasts"]) for row in rows])
    signs = np.array([2 * row["outcome"] - 1 for row in rows])
    if leak == "test outcomes":
        method, slope = "scalar", best_slope(sums * signs)
        state = summary = {"beta": slope}
    else:
        overlap = fit["correlations"][1]
        weight = 1 / (1 + overlap)
        alpha = best_slope(weight * (sums * signs)[:TRAIN])
        method, slope = "inferred_groups", alpha * weight
        state = {"groups": [0, 0], "overlap": overlap, "weights": [weight] * 2, "alpha": alpha}
        summary = {"alpha": alpha, "overlap_estimate": overlap, "group_count": 1}
        summary |= {"exact_recovery": 1, "pair_error": 0}
    wrong = -slope * (sums * signs)[TRAIN:]
    scores = {"log_loss": np.logaddexp(0, wrong).mean(), "brier": (expit(wrong) ** 2).mean()}
    summary = summary | {f"{metric}_{method}": score for metric, score in scores.items()}
    edit(phase, FITS, lambda fits: fits[-1].update(state))
    edit(phase, ROWS, lambda rows: [r.update({method: slope * sum(r["forecasts"])}) for r in rows[-TEST:]])
    edit(phase, "summaries.parquet", lambda rows: rows[-1].update(summary))
    edit(phase, "scores.csv", lambda rows: [r for r in rows if r["method"] == method][-1].update(scores))
    assert f"file {FITS}, cell {fit['condition']}, repetition 1, field {field}: stored" in failures(phase)


@pytest.mark.parametrize(
    ("change", "message"),
    [
        (lambda m: m.update(version=2), "format version 2"),
        (lambda m: m.update(format="other"), "not a crowdworth ledger"),
        (lambda m: m.update(published=True), "field published"),
        (lambda m: m.update(key="0"), "field key"),
        (lambda m: m.pop("hashes"), "lacks the key 'hashes'"),
        (lambda m: m["hashes"]["after"].update(sources={}), "hashes.after.sources"),
        (lambda m: m["files"].update({"scores.csv": "0"}), "file scores.csv, field checksum"),
        (lambda m: m["files"].update({"../other": "0"}), "file ../other: does not belong"),
        (lambda m: m["config"].update(level=0.5), "hashes.before.config"),
        (lambda m: m["config"].update(repetitions=10**12), "repetitions is 1000000000000"),
        (lambda m: m["config"].update(conditions=[None]), "a condition is nothing"),
    ],
)
def test_a_bad_manifest_is_explained(phase, change, message):
    edit_manifest(phase, change)
    assert message in failures(phase)


@pytest.mark.parametrize(
    "name", ["manifest.json", ROWS, FITS, "summaries.parquet", "scores.csv", "cells.csv"]
)
@pytest.mark.parametrize("damage", ["cut off", "empty", "foreign", "missing"])
def test_a_damaged_file_is_named(phase, name, damage):
    content = (phase / name).read_bytes()
    (phase / name).write_bytes({"cut off": content[:-40], "foreign": b"\xff\x00PAR1"}.get(damage, b""))
    if name != "manifest.json":
        refresh_checksum(phase, name)
    if damage == "missing":
        (phase / name).unlink()
    assert f"file {name}" in failures(phase)


@pytest.mark.parametrize(
    ("stray", "message"),
    [
        ("notes.txt", "notes.txt: does not belong"),
        ("photos/cat.png", "this folder is no ledger"),
        (".unfinished/third/rows", "is unfinished"),
        ("tiny-stage-2/rows/repetition-0002.parquet", "repetition-0002.parquet: does not belong"),
    ],
)
def test_a_stray_file_fails(ledgers, stray, message):
    (ledgers / stray).parent.mkdir(parents=True, exist_ok=True)
    (ledgers / stray).touch()
    assert message in failures(ledgers)


def test_folders_that_hold_nothing(tmp_path):
    assert "holds no finished ledger" in failures(tmp_path)
    with pytest.raises(FileNotFoundError, match="does not exist"):
        verify([tmp_path / "absent"])
    with pytest.raises(NotADirectoryError, match="is not a folder"):
        verify([Path(__file__)])


def test_a_copy_of_a_phase_shares_its_streams(ledgers, phase, tmp_path):
    assert len(verify([ledgers, phase]).phases) == 2
    assert "shares this random stream" in failures(ledgers, shutil.copytree(phase, tmp_path / "copy"))


def test_receipts_are_kept(phase):
    first, second = verify([phase]), verify([phase])
    (phase / "gates.csv").unlink()
    third = verify([phase])
    saved = [json.loads(path.read_text()) for path in sorted(phase.glob("receipt-*.json"))]
    assert [r["passed"] for r in saved] == [first.passed, second.passed, third.passed] == [True, True, False]
    manifest_hash = hashlib.sha256((phase / "manifest.json").read_bytes()).hexdigest()
    assert saved[0]["phases"][0]["manifest_sha256"] == manifest_hash


def test_a_receipt_that_cannot_be_written_leaves_the_verdict(phase):
    receipt = verify([phase], receipt_folder=phase / "scores.csv" / "below")
    assert receipt.passed
    assert receipt.path is None
    assert receipt.write_error in receipt.summary()


@pytest.mark.parametrize("size", [1, 2, 8, 30])
def test_resamples_are_those_of_randrange(size):
    generator = random.Random(2**200)
    expected = [generator.randrange(size) for _ in range(10_000 * size)]
    assert np.vstack(list(resamples(2**200, size))).ravel().tolist() == expected


def test_only_a_gradient_that_cancels_excuses_another_slope(check):
    assert check_slope(check, "beta", 0.3, np.array([1e-15, -1e-15]))
    for margins in ([0.0, 0.0], [2e4, 2e4], [1.0, -0.5]):
        assert not check_slope(check, "beta", 0.3, np.array(margins))


@pytest.mark.parametrize(("shift", "groups"), [(-1e-15, [0, 1]), (1e-15, [0, 0])])
def test_a_correlation_at_the_threshold_may_fall_on_either_side(check, shift, groups):
    threshold = float(np.sqrt(2 * np.log(40) / 19))
    first, second = np.tile([1.0, -1, 1, -1], 5), np.tile([1.0, 1, -1, -1], 5)
    forecasts = 5 + np.column_stack([first, threshold * first + np.sqrt(1 - threshold**2) * second])
    overlap = threshold if shift > 0 else 0
    fit = {"beta": 1, "alpha": 1, "threshold": threshold, "overlap": overlap, "groups": groups}
    fit |= {"correlations": [1, threshold + shift, threshold + shift, 1], "weights": [1 / (1 + overlap)] * 2}
    assert check_fit(check, fit, forecasts, np.ones(20), grouped=True)


@pytest.mark.parametrize(
    ("gap", "status", "closed", "count"),
    [
        (1e-16, "undefined", None, 0),
        (1e-16, "unstable", 0.5, 0),
        (1e-9, "undefined", None, 1),
        (0, "unstable", 1.0, 1),
        (1e-9, "unstable", 0.5, 1),
        (1e-9, "unstable", 1.0, 0),
    ],
)
def test_only_rounding_noise_leaves_the_gap_in_doubt(check, gap, status, closed, count):
    losses = {"scalar": 0.4 + gap, "inferred_groups": 0.4, "oracle": 0.4}
    series = {f"log_loss_{method}": np.array([loss]) for method, loss in losses.items()}
    check_gap(check, {"gap_status": status, "gap_closed": closed}, series)
    assert check.findings.failure_count == count
