"""Writing files so that a failure leaves the old ones, never a part of the new."""

import shutil
from collections.abc import Mapping
from contextlib import ExitStack
from pathlib import Path
from tempfile import TemporaryDirectory

from crowdworth.errors import InputError


def require_folder(out: Path) -> None:
    """Refuse an `--out` that is, or lies under, a file."""
    nearest = next(path for path in (out.absolute(), *out.absolute().parents) if path.exists())
    if not nearest.is_dir():
        raise InputError(f"--out: {nearest} is a file; give a folder, or a new name for one.")


def write_together(folder: Path, texts: Mapping[str, str]) -> None:
    """Replace none of the files until all have been written, and undo it if one cannot be replaced."""
    folder.mkdir(parents=True, exist_ok=True)
    with TemporaryDirectory(dir=folder, prefix=".writing-") as scratch:
        old = Path(scratch, ".old")
        old.mkdir()
        for name, text in texts.items():
            if (folder / name).is_dir():
                raise InputError(f"{folder / name} is a folder, and a file must go there.")
            Path(scratch, name).write_text(text, encoding="utf-8", newline="\n")
            if (folder / name).exists():
                shutil.copy2(folder / name, old / name)
        with ExitStack() as undo:
            for name in texts:
                try:
                    Path(scratch, name).replace(folder / name)
                except PermissionError as error:
                    raise InputError(
                        f"{folder / name} cannot be replaced. If it is open, close it."
                    ) from error
                if (old / name).exists():
                    undo.callback((old / name).replace, folder / name)
                else:
                    undo.callback((folder / name).unlink)
            undo.pop_all()


def write_whole(path: Path, text: str) -> None:
    write_together(path.parent, {path.name: text})
