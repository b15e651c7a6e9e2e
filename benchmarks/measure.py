"""What one `crowdworth` command costs. Needs Linux or macOS, where a parent sees its children's CPU time."""

import resource
import subprocess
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

    def report(self, yardstick: float) -> str:
        return (
            f"Y       {yardstick:7.1f} s\n"
            f"CPU     {self.cpu:7.1f} s  {self.cpu / yardstick:.3f} Y\n"
            f"wall    {self.wall:7.1f} s  {self.wall / yardstick:.2f} Y\n"
            f"cores   {self.cpu / self.wall:7.1f}"
        )


def measure_command(*arguments: str | Path) -> Cost:
    """Run `crowdworth` with these arguments. A failure raises, so it cannot pass for a fast run."""
    cpu_before, began = _cpu_of_children(), perf_counter()
    subprocess.run([COMMAND, *arguments], check=True, stdout=subprocess.DEVNULL)
    return Cost(cpu=_cpu_of_children() - cpu_before, wall=perf_counter() - began)


def folder_megabytes(folder: Path) -> float:
    return sum(path.stat().st_size for path in folder.rglob("*") if path.is_file()) / 1e6


def _cpu_of_children() -> float:
    usage = resource.getrusage(resource.RUSAGE_CHILDREN)
    return usage.ru_utime + usage.ru_stime
