"""The outcome of a verification, on the terminal and on disk."""

import json
import platform
from contextlib import suppress
from dataclasses import dataclass
from datetime import UTC, datetime
from importlib import metadata
from pathlib import Path
from typing import Any

from .findings import ROUNDING, TOLERANCE, Failure


def _versions() -> dict[str, str]:
    versions = {"python": platform.python_version()}
    for package in ("crowdworth", "numpy", "scipy", "pyarrow"):
        with suppress(metadata.PackageNotFoundError):
            versions[package] = metadata.version(package)
    return versions


@dataclass
class Receipt:
    """`failures` holds the first few of `failure_count`. If `path` is None, `write_error` says why."""

    phases: list[dict[str, Any]]
    failures: list[Failure]
    failure_count: int
    path: Path | None = None
    write_error: str | None = None

    @property
    def passed(self) -> bool:
        return not self.failure_count

    @property
    def totals(self) -> dict[str, int]:
        names = ("fits", "rows", "predictions", "intervals", "gates")
        return {name: sum(phase[name] for phase in self.phases) for name in names}

    def summary(self) -> str:
        counts = {"phases": len(self.phases)} | self.totals
        checked = ", ".join(
            f"{count:,} {name[:-1] if count == 1 else name}" for name, count in counts.items()
        )
        lines = [f"{'Passed' if self.passed else 'FAILED'}: checked {checked}."]
        lines += [f"  {failure}" for failure in self.failures[:10]]
        if self.failure_count > 10:
            lines.append(f"  and {self.failure_count - 10:,} more")
        lines.append(f"Receipt: {self.path}" if self.path else f"No receipt was written: {self.write_error}")
        return "\n".join(lines)

    def write(self, folder: Path) -> None:
        try:
            folder.mkdir(parents=True, exist_ok=True)
            while self.path is None:
                with suppress(FileExistsError):
                    self.path = self._create(folder, datetime.now(UTC))
        except OSError as error:
            self.write_error = str(error)

    def _create(self, folder: Path, now: datetime) -> Path:
        content = {
            "format": "crowdworth-receipt",
            "version": 1,
            "time": now.isoformat(),
            "passed": self.passed,
            "totals": self.totals,
            "tolerances": {"relative": TOLERANCE, "rounding": ROUNDING},
            "versions": _versions(),
            "phases": self.phases,
            "failure_count": self.failure_count,
            "failures": [str(failure) for failure in self.failures],
        }
        path = folder / f"receipt-{now:%Y%m%dT%H%M%S.%fZ}-{'passed' if self.passed else 'failed'}.json"
        file = path.open("x", encoding="utf-8")
        try:
            with file:
                file.write(json.dumps(content, indent=1) + "\n")
        except BaseException:
            # Half a receipt must not stand under a name that says "passed".
            path.unlink()
            raise
        return path
