"""Time the 12 published phases through `crowdworth run`: `python benchmarks/study.py`."""

from pathlib import Path
from tempfile import TemporaryDirectory

from measure import folder_megabytes, measure_command
from yardstick import measure_yardstick

CONFIGS = Path(__file__).parents[1] / "configs"
PUBLISHED_PHASES = (
    "production-primary-v1",
    *(f"exploratory-stress-exchangeable-m{train}-v1" for train in (50, 200, 1000)),
    *(f"exploratory-stress-groups-m{train}-v1" for train in (50, 200, 1000, 5000)),
    "source-inference-primary-v1",
    *(f"source-inference-sensitivity-m{train}-v1" for train in (100, 400, 2000)),
)
TARGET_CPU_IN_Y = 0.8


def main() -> None:
    yardstick = measure_yardstick()
    with TemporaryDirectory() as out:
        cost = measure_command("run", *(CONFIGS / f"{phase}.yml" for phase in PUBLISHED_PHASES), "--out", out)
        megabytes = folder_megabytes(Path(out))
    verdict = "met" if cost.cpu <= TARGET_CPU_IN_Y * yardstick else "missed"
    print(cost.report(yardstick))
    print(f"ledger  {megabytes:7.0f} MB")
    print(f"target: at most {TARGET_CPU_IN_Y} Y of CPU, {verdict}")


if __name__ == "__main__":
    main()
