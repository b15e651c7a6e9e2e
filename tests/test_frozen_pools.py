"""Stage 4's lock goes by what the pools predict, not by their sources."""

import json
import shutil
from pathlib import Path

import pytest
from typer.testing import CliRunner

from crowdworth.book.audit import glue_frozen_status
from crowdworth.book.build.assembly import unpublished_reasons
from crowdworth.book.build.chapters import Chapter
from crowdworth.book.build.notebook_text import read_parameters
from crowdworth.book.exports import EXPORTS_VARIABLE
from crowdworth.cli import app
from crowdworth.pools import rivals
from crowdworth.pools.crowd import calibration, count, fallback, priors, voices
from crowdworth.robustness.frozen import Stage4
from crowdworth.runs import provenance
from crowdworth.runs.lock import Lock
from crowdworth.shipped import CONFIGS

ROOT = Path(__file__).parents[1]
IN_FORCE = read_parameters(Chapter(ROOT, "assumptions"))
CONFIG, LOCK = CONFIGS / IN_FORCE["config"], CONFIGS / IN_FORCE["lock"]
PHASE = Stage4.load(CONFIG).config.phase
RELEASED = ROOT / "tests" / "data" / "lock-v1"


def freeze(out, *options, config=CONFIG):
    return CliRunner().invoke(
        app, ["freeze", str(config), "--out", str(out), *options], catch_exceptions=False
    )


def differences(lock=LOCK, config=CONFIG, seed=None):
    return Lock.read(lock).differences([Stage4.load(config, seed)])


def test_the_pools_are_the_frozen_ones():
    assert Lock.read(LOCK).entries[-1].predictions
    assert differences() == [], "freeze a new version of the protocol, and revise the README's verdict"


def test_freeze_binds_the_seed_and_the_protocol_but_only_records_the_sources(tmp_path, monkeypatch):
    config, lock = shutil.copytree(CONFIGS, tmp_path / "configs") / IN_FORCE["config"], tmp_path / "lock.json"
    monkeypatch.setattr(provenance, "PACKAGE", shutil.copytree(provenance.PACKAGE, tmp_path / "lib"))
    assert freeze(lock, config=config).exit_code == 0
    assert {"pools/crowd/model.py", "robustness/worlds.py"} < set(Lock.read(lock).entries[0].sources)
    with (tmp_path / "lib/pools/crowd/model.py").open("a") as source:
        source.write("# A comment.\n")
    assert "nothing has changed" in freeze(lock, config=config).stdout
    assert differences(lock, config, seed=1) == [f"settings of {PHASE}"]
    trial = Stage4.load(config)
    trial.protocol.write_text("Another plan.")
    assert differences(lock, config) == [f"protocol {trial.config.protocol}"]


@pytest.mark.parametrize(
    ("module", "constant", "value", "who"),
    [
        (calibration, "QUESTIONS_FOR_MODEL", 7000, "crowd_pool"),
        (priors, "HALF_TRUSTED_RECORD", 5, "crowd_pool"),
        (priors, "WIDER_ODDS", 0.6, "crowd_pool"),
        (fallback, "EQUAL_WEIGHT_QUESTIONS", 0.51, "crowd_pool"),
        (voices, "COPY_CORRELATION", 0.999, "crowd_pool"),
        (count, "LEAST_SKILL", 2.0, "count"),
        (rivals, "MOST_PICKS", 20, "greedy"),
    ],
)
def test_a_changed_prediction_is_named(module, constant, value, who, monkeypatch):
    monkeypatch.setattr(module, constant, value)
    assert f"predictions of {who}" in differences()


def test_rounding_and_additions_do_not_count_but_a_lost_case_does():
    entry = Lock.read(LOCK).entries[-1].model_copy(update={"predictions": {"a": {"x": [1.0, 1.0]}}})
    assert entry.moved({"a": {"x": [1 + 1e-8, 1.0], "y": [2.0]}, "b": {"x": [3.0]}}) == []
    for cases in ({"x": [1.00001, 1.0]}, {"x": [float("nan"), 1.0]}, {"x": [1.0]}, {"y": [1.0, 1.0]}):
        assert entry.moved({"a": cases}) == ["a"]


def test_amending_to_other_predictions_withdraws_the_phase(tmp_path, monkeypatch):
    lock = Path(shutil.copy(LOCK, tmp_path))
    monkeypatch.setattr(calibration, "QUESTIONS_FOR_MODEL", 7000)
    assert freeze(lock).exit_code == 2
    assert f"To rerun: {PHASE}." in freeze(lock, "--reason", "More doubt").stdout
    assert differences(lock) == []


@pytest.mark.parametrize(
    ("enough", "seed", "marked"), [(None, None, set()), (7000, None, {"pools"}), (None, 1, {"stage4"})]
)
def test_the_book_hears_which_results_changed(enough, seed, marked, tmp_path, monkeypatch):
    chapter = Chapter(tmp_path, "trial")
    chapter.exports.mkdir(parents=True)
    monkeypatch.setenv(EXPORTS_VARIABLE, str(chapter.exports))
    if enough:
        monkeypatch.setattr(calibration, "QUESTIONS_FOR_MODEL", enough)
    glue_frozen_status(IN_FORCE["lock"], Stage4.load(CONFIG, seed), "stage4")
    assert {results for results, reasons in unpublished_reasons([chapter]).items() if reasons} == marked


@pytest.mark.parametrize("name", ["study.json", "assumptions-v2.json"])
def test_a_released_lock_is_amended_with_its_entries_whole(name, tmp_path):
    lock = Path(shutil.copy(RELEASED / name, tmp_path))
    released = json.loads(lock.read_bytes())
    assert released["version"] == 1
    assert freeze(lock, "--reason", "Upgraded").exit_code == 0
    assert json.loads(lock.read_bytes())["entries"][:-1] == released["entries"]
    assert differences(lock) == []


def test_a_lock_without_predictions_goes_by_the_sources(tmp_path):
    config = shutil.copytree(CONFIGS, tmp_path / "configs") / IN_FORCE["config"]
    config.write_text(config.read_text().replace(f"phase: {PHASE}", "phase: assumptions-v2"))
    changed = differences(RELEASED / "assumptions-v2.json", config)
    assert "source pools/base.py" in changed
