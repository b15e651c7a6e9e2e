"""Writing a file so that a crash leaves the old one or the new one, never a part."""

from pathlib import Path
from tempfile import TemporaryDirectory


def write_whole(path: Path, text: str) -> None:
    path.parent.mkdir(parents=True, exist_ok=True)
    with TemporaryDirectory(dir=path.parent, prefix=".writing-") as scratch:
        draft = Path(scratch, path.name)
        draft.write_text(text, encoding="utf-8", newline="\n")
        draft.replace(path)
