"""`crowdworth freeze`, and `run --lock`."""

import json
import shutil
from pathlib import Path

import pytest
from typer.testing import CliRunner

from crowdworth.cli import app
from crowdworth.errors import CheckFailed
from crowdworth.runs import provenance, runner
from crowdworth.runs.design import Design

ROOT = Path(__file__).parents[1]
PHASE = "source-inference-development-v1"
CONFIG = f"configs/{PHASE}.yml"


@pytest.fixture(autouse=True)
def _frozen_copy(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    shutil.copytree(ROOT / "configs", "configs")
    monkeypatch.setattr(provenance, "PACKAGE", shutil.copytree(provenance.PACKAGE, tmp_path / "lib"))
    assert freeze().exit_code == 0


def command(*arguments):
    return CliRunner().invoke(app, arguments, catch_exceptions=False)


def freeze(*options):
    return command("freeze", CONFIG, "--out", "lock.json", *options)


def run(*options, config=CONFIG):
    return command("run", config, "--out", "out", "--jobs", "1", "--lock", "lock.json", *options)


def edit(path, old="\n", new="\n\n"):
    text = Path(path).read_text(encoding="utf-8")
    assert old in text
    Path(path).write_text(text.replace(old, new, 1), encoding="utf-8")


def entries():
    return json.loads(Path("lock.json").read_bytes())["entries"]


def test_a_locked_run_records_the_lock_and_the_hashes_before_and_after():
    assert run().exit_code == 0
    manifest, (entry,) = json.loads(Path("out", PHASE, "manifest.json").read_bytes()), entries()
    locked = entry["phases"][PHASE] | {"sources": entry["sources"]}
    assert manifest["hashes"] == {"before": locked, "after": locked}
    assert None not in locked.values()
    assert manifest["lock"]["date"] == entry["date"]


@pytest.mark.parametrize(
    ("path", "named"),
    [
        (CONFIG, f"config {PHASE}.yml"),
        ("configs/protocols/stage-3.md", "protocol protocols/stage-3.md"),
        *((f"lib/{source}", f"source {source}") for source in provenance.STUDY_SOURCES),
    ],
)
def test_any_change_is_refused_by_name(path, named):
    edit(path)
    result = run()
    assert result.exit_code == 1
    assert f"lock.json: {named}." in result.stderr
    assert not Path("out").exists()


def test_another_seed_or_phase_is_refused():
    assert f"settings of {PHASE}" in run("--seed", "1").stderr
    assert "not in the lock" in run(config="configs/production-primary-v1.yml").stderr


def test_figures_other_protocols_line_endings_and_versions_do_not_count():
    edit("lib/figures/style.py")
    edit("configs/protocols/stages-1-and-2.md")
    Path(CONFIG).write_bytes(Path(CONFIG).read_bytes().replace(b"\n", b"\r\n"))
    edit("lock.json", '"python": "3.', '"python": "2.')
    assert run().exit_code == 0


def test_an_amendment_needs_a_reason_and_keeps_the_earlier_entries():
    (first,) = entries()
    assert "nothing has changed" in freeze().stdout
    edit("lib/study/scores.py")
    assert freeze().exit_code == 2
    assert freeze("--reason", "Tidied", "--rerun", "no-such-cell").exit_code == 2
    assert entries() == [first]

    freeze("--reason", "Tidied")
    edit(CONFIG, "train: 100", "train: 101")
    freeze("--reason", "Longer")
    freeze("--reason", "Disk failed", "--rerun", f"{PHASE}/groups-9-1-rho0.9")
    assert entries()[0] == first
    assert [(entry["reason"], entry["changed"][:1], entry["rerun"]) for entry in entries()[1:]] == [
        ("Tidied", ["source study/scores.py"], []),
        ("Longer", [f"config {PHASE}.yml"], [PHASE]),
        ("Disk failed", [], [f"{PHASE}/groups-9-1-rho0.9"]),
    ]


@pytest.mark.parametrize("text", ["", "my notes", "[]", '{"format": "crowdworth-lock", "version": 2}'])
def test_a_foreign_file_is_neither_trusted_nor_overwritten(text):
    Path("lock.json").write_text(text)
    assert (run().exit_code, freeze("--reason", "Why").exit_code) == (2, 2)
    assert Path("lock.json").read_text() == text


def test_a_named_protocol_must_exist_to_be_frozen():
    Path("configs/protocols/stage-3.md").unlink()
    assert "stage-3.md is not a file" in freeze("--reason", "Lost").stderr


def test_an_edit_during_the_run_leaves_a_failed_receipt_and_no_result():
    with pytest.raises(CheckFailed, match="Changed during the run: protocol"):
        runner.run(
            [Design.load(CONFIG)], "out", jobs=1, progress=lambda *_: edit("configs/protocols/stage-3.md")
        )
    (receipt,) = Path("out").glob("receipt-*-run-failed.json")
    assert not Path("out", PHASE).exists()
    runner.run([Design.load(CONFIG)], "out", jobs=1)
    assert receipt.exists() and Path("out", PHASE).exists()


def test_an_edit_after_the_import_is_not_credited_with_the_old_code_s_results():
    edit("lib/study/simulator.py")
    with pytest.raises(CheckFailed, match="Restart"):
        runner.run([Design.load(CONFIG)], "out", jobs=1)
