"""Real processes, really interrupted: the same command must then give the undisturbed run's bytes."""

import os
import signal
import subprocess
import sys
import time
from contextlib import ExitStack
from pathlib import Path

import pytest

resource = pytest.importorskip("resource", reason="needs POSIX signals and limits")
BIN = Path(sys.executable).parent
CONFIG = """{phase: p, stage: 3, seed: 4, train: 50, test: 3000, repetitions: 40,
 grid: {partitions: [[3, 1]], overlaps: [0.5, 0.9]}}"""


@pytest.fixture(scope="module")
def config(tmp_path_factory):
    path = tmp_path_factory.mktemp("faults") / "p.yml"
    path.write_text(CONFIG)
    return path


@pytest.fixture(scope="module")
def undisturbed(config):
    assert finish(start(config, config.parent / "out"))[0] == 0
    return contents(config.parent / "out")


def start(config, out, *options, **settings):
    command = [BIN / "crowdworth", "run", config, "--out", out, "--jobs", "2", *options]
    pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.STDOUT}
    return subprocess.Popen(command, text=True, start_new_session=True, **pipes, **settings)


def finish(process):
    """Waits for the workers too, since they hold the pipe."""
    output, _ = process.communicate(timeout=120)
    return process.returncode, output


def contents(out):
    return {path.relative_to(out): path.read_bytes() for path in (out / "p").rglob("*") if path.is_file()}


def wait_for(condition):
    deadline = time.monotonic() + 120
    while not condition():
        assert time.monotonic() < deadline
        time.sleep(0.005)


def stored(out):
    return sorted(out.glob(".unfinished/p/*/ledger/rows/*.parquet"))


@pytest.mark.parametrize(
    ("send", "number"),
    [(os.killpg, signal.SIGINT), (os.killpg, signal.SIGKILL), (os.kill, signal.SIGKILL)],
    ids=["ctrl-c", "kill everything", "kill the parent"],
)
def test_an_interrupted_run_resumes(config, undisturbed, tmp_path, send, number):
    # A shell's background job ignores Ctrl-C, and would hand that on.
    process = start(config, tmp_path, preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL))
    wait_for(lambda: len(stored(tmp_path)) >= 6)
    send(process.pid, number)
    code, output = finish(process)
    assert code != 0 and "Traceback" not in output
    assert not (tmp_path / "p").exists()

    kept, cut_off = stored(tmp_path)[:2]
    written = kept.stat().st_mtime_ns
    cut_off.write_bytes(cut_off.read_bytes()[:1000])
    assert finish(start(config, tmp_path))[0] == 0
    assert contents(tmp_path) == undisturbed
    assert (tmp_path / "p" / "rows" / kept.name).stat().st_mtime_ns == written
    assert not (tmp_path / ".unfinished").exists()


def test_a_refused_write_is_one_message_and_no_result(config, undisturbed, tmp_path):
    def small_disk():
        resource.setrlimit(resource.RLIMIT_FSIZE, (100_000, 100_000))

    code, output = finish(start(config, tmp_path, preexec_fn=small_disk))
    assert code == 2 and "File too large" in output and "Traceback" not in output
    assert not (tmp_path / "p").exists()
    assert finish(start(config, tmp_path))[0] == 0
    assert contents(tmp_path) == undisturbed


def test_two_runs_share_a_folder(config, undisturbed, tmp_path):
    results = [finish(process) for process in [start(config, tmp_path), start(config, tmp_path)]]
    assert [code for code, _ in results] == [0, 0]
    assert sorted("computed" in output for _, output in results) == [False, True]
    assert contents(tmp_path) == undisturbed


def test_a_cluster_gives_the_same_bytes_even_if_a_worker_dies(config, undisturbed, tmp_path):
    from distributed import Client

    address_file = tmp_path / "scheduler.json"
    with ExitStack() as stack:

        def dask(*arguments):
            loopback = ["--host", "127.0.0.1", "--no-dashboard", "--dashboard-address", "127.0.0.1:0"]
            command = [BIN / "dask", *arguments, *loopback, "--scheduler-file", address_file]
            process = stack.enter_context(subprocess.Popen(command, cwd=tmp_path, stderr=subprocess.DEVNULL))
            stack.callback(process.kill)
            return process

        dask("scheduler", "--port", "0")
        workers = [dask("worker", "--no-nanny", "--nthreads", "1") for _ in range(2)]
        with Client(scheduler_file=str(address_file), timeout=120) as client:
            client.wait_for_workers(2, timeout=120)
            address = client.scheduler.address

        assert finish(start(config, tmp_path / "calm", "--scheduler", address))[0] == 0
        assert contents(tmp_path / "calm") == undisturbed

        process = start(config, tmp_path / "rough", "--scheduler", address)
        wait_for(lambda: len(stored(tmp_path / "rough")) >= 4)
        workers[0].kill()
        assert process.poll() is None
        assert finish(process)[0] == 0
        assert contents(tmp_path / "rough") == undisturbed
