"""What one `crowdworth` command costs. Needs Linux or macOS, where a parent sees its children's CPU time."""

import os
import subprocess
import sys
import sysconfig
from dataclasses import dataclass
from pathlib import Path
from time import perf_counter

COMMAND = Path(sysconfig.get_path("scripts")) / "crowdworth"


@dataclass(frozen=True)
class Cost:
    """Seconds. `cpu` is user plus system time, of the command and its workers."""

    cpu: float
    wall: float
    gigabytes: float  # the peak of the largest process

    def report(self, yardstick: float) -> str:
        return (
            f"Y       {yardstick:7.1f} s\n"
            f"CPU     {self.cpu:7.1f} s  {self.cpu / yardstick:.3f} Y\n"
            f"wall    {self.wall:7.1f} s  {self.wall / yardstick:.2f} Y\n"
            f"cores   {self.cpu / self.wall:7.1f}"
        )


def measure_command(*arguments: str | Path) -> Cost:
    """Run `crowdworth` with these arguments. A failure raises, so it cannot pass for a fast run."""
    began = perf_counter()
    process = subprocess.Popen([COMMAND, *arguments], stdout=subprocess.DEVNULL)
    _, status, usage = os.wait4(process.pid, 0)
    if code := os.waitstatus_to_exitcode(status):
        raise subprocess.CalledProcessError(code, process.args)
    peak = usage.ru_maxrss * (1 if sys.platform == "darwin" else 1024)
    return Cost(cpu=usage.ru_utime + usage.ru_stime, wall=perf_counter() - began, gigabytes=peak / 1e9)


def folder_megabytes(folder: Path) -> float:
    return sum(path.stat().st_size for path in folder.rglob("*") if path.is_file()) / 1e6
