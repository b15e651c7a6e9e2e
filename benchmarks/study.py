"""Time `run` and `verify` on the 12 published phases: `python benchmarks/study.py`."""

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
TARGET_CPU_IN_Y = {"run": 0.8, "verify": 3.5}


def main() -> None:
    yardstick = measure_yardstick()
    with TemporaryDirectory() as out:
        configs = [CONFIGS / f"{phase}.yml" for phase in PUBLISHED_PHASES]
        costs = {"run": measure_command("run", *configs, "--out", out)}
        print(f"ledger  {folder_megabytes(Path(out)):7.0f} MB")
        costs["verify"] = measure_command("verify", out)
    for command, cost in costs.items():
        target = TARGET_CPU_IN_Y[command]
        print(
            f"\n{command}: at most {target} Y of CPU, {'met' if cost.cpu <= target * yardstick else 'missed'}"
        )
        print(cost.report(yardstick))


if __name__ == "__main__":
    main()
