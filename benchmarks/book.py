"""Time the book from cold and after an edit to prose, in a fresh clone: `python benchmarks/book.py`."""

import os
import subprocess
from pathlib import Path
from tempfile import TemporaryDirectory
from time import perf_counter

from measure import COMMAND
from yardstick import measure_yardstick


def build(root: Path) -> float:
    environment = os.environ | {"PYTHONPATH": str(root / "lib"), "CROWDWORTH_RESULTS": str(root / "results")}
    began = perf_counter()
    command = [COMMAND.with_name("jupyter-book"), "build", "book/"]
    subprocess.run(command, cwd=root, env=environment, check=True, stdout=subprocess.DEVNULL)
    return perf_counter() - began


def main() -> None:
    yardstick = measure_yardstick()
    with TemporaryDirectory() as folder:
        subprocess.run(["git", "clone", "--quiet", Path(__file__).parents[1], folder], check=True)
        cold = build(Path(folder))
        with Path(folder, "book", "article.md").open("a") as article:
            article.write("\nOne more sentence.\n")
        again = build(Path(folder))
    print(
        f"Y = {yardstick:.1f} s; cold {cold / yardstick:.2f} Y (at most 5), prose {again / yardstick:.2f} Y "
        "(at most 0.3)"
    )


if __name__ == "__main__":
    main()
