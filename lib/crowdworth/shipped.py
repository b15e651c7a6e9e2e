"""Files that come with the package."""

from pathlib import Path

from crowdworth.errors import InputError
from crowdworth.files import write_whole

EXAMPLE = Path(__file__).parent / "panels" / "example.csv"


def copy_into(folder: Path, source: Path) -> Path:
    """Copy a text file, but never over a different one."""
    text, copy = source.read_text(encoding="utf-8"), folder / source.name
    if copy.exists() and copy.read_bytes() != text.encode():
        raise InputError(f"{copy} exists and holds something else. Name another folder.")
    write_whole(copy, text)
    return copy
