"""Time `read_panel` on two million rows, and on 2,000 files: `python benchmarks/reading.py`."""

from pathlib import Path
from tempfile import TemporaryDirectory
from timeit import timeit

from tables import invented
from yardstick import measure_yardstick

from crowdworth import read_panel


def main() -> None:
    yardstick, table = measure_yardstick(), invented(20_000, 5_000, 100, 1)

    def report(name: str, source: Path | list[Path], **options: str) -> None:
        seconds = timeit(lambda: read_panel(source, **options), number=1)
        print(f"{name:28} {seconds / yardstick:.2f} Y (at most 0.3)")

    with TemporaryDirectory() as folder:
        path = Path(folder, "table")
        table.to_csv(path, index=False)
        report("2 million rows, CSV", path)
        table.to_parquet(path)
        report("2 million rows, Parquet", path)
        table.to_json(path, orient="records", lines=True, date_format="iso")
        report("2 million rows, JSON Lines", path)
        for name, rows in invented(1_000, 2_000, 1_000, 1).groupby("forecaster"):
            rows.drop(columns="forecaster").to_csv(Path(folder, f"{name}.csv"), index=False)
        report("2,000 files", sorted(Path(folder).glob("*.csv")), forecaster_from="file")


if __name__ == "__main__":
    main()
