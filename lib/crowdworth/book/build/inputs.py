"""Hash everything that a notebook's results could depend on."""

import json
from collections.abc import Iterable
from hashlib import sha256
from pathlib import Path

from nbformat import NotebookNode

from crowdworth.book.build.notebook_text import source_digest


def fingerprint(root: Path, notebook: NotebookNode) -> str:
    """A hash that changes whenever `notebook` may need executing again."""
    found = [root / "requirements.txt", *(root / "lib").rglob("*"), *(root / "configs").rglob("*")]
    inputs = [path for path in found if path.is_file() and not is_litter(path.relative_to(root))]
    return source_digest(notebook) + files_digest(inputs, root)


def files_digest(files: Iterable[Path], root: Path) -> str:
    hashes = {path.relative_to(root).as_posix(): sha256(path.read_bytes()).hexdigest() for path in files}
    return sha256(json.dumps(hashes, sort_keys=True).encode()).hexdigest()


def is_litter(path: Path) -> bool:
    """Caches, and what editors leave beside a file."""
    return any(part.startswith((".", "#", "__pycache__")) or part.endswith("~") for part in path.parts)
