"""Files that come with the package."""

from pathlib import Path

from crowdworth.errors import InputError
from crowdworth.files import write_whole

_PACKAGE = Path(__file__).parent
EXAMPLE = _PACKAGE / "datasets" / "example.csv"
# A wheel carries the configs inside the package. In a checkout they are at the top.
CONFIGS = _PACKAGE / "configs" if (_PACKAGE / "configs").is_dir() else _PACKAGE.parents[1] / "configs"


def config_file(given: Path) -> Path:
    """`given`, unless it is no file but the name of one of the study's phases."""
    named = CONFIGS / f"{given.name}.yml"
    return named if len(given.parts) == 1 and not given.is_file() and named.is_file() else given


def copy_into(folder: Path, source: Path) -> Path:
    """Copy a text file, but never over a different one."""
    text, copy = source.read_text(encoding="utf-8"), folder / source.name
    if copy.exists() and copy.read_bytes() != text.encode():
        raise InputError(f"{copy} exists and holds something else. Name another folder.")
    write_whole(copy, text)
    return copy
