"""The source files and library versions behind a result."""

import platform
from hashlib import file_digest, sha256
from importlib.metadata import version
from pathlib import Path

PACKAGE = Path(__file__).parents[1]
# The modules that compute a ledger's contents, and all that they import; a test keeps the list whole.
STUDY_SOURCES = (
    "runs/config.py",
    "runs/ledger.py",
    "study/analysis.py",
    "study/diagnostics.py",
    "study/experiment.py",
    "study/formulas.py",
    "study/learners.py",
    "study/scores.py",
    "study/simulator.py",
    "study/streams.py",
    "study/twister.py",
)
_LIBRARIES = ("crowdworth", "numpy", "scipy", "scikit-learn", "pandas", "pyarrow")


def file_hash(path: Path) -> str:
    with path.open("rb") as file:
        return file_digest(file, "sha256").hexdigest()


def text_hash(path: Path) -> str:
    """The same for either kind of line ending, so that a Windows checkout agrees."""
    return sha256(path.read_bytes().replace(b"\r\n", b"\n")).hexdigest()


def source_hashes(sources: tuple[str, ...] = STUDY_SOURCES) -> dict[str, str]:
    return {name: text_hash(PACKAGE / name) for name in sources}


def versions() -> dict[str, str]:
    return {"python": platform.python_version()} | {name: version(name) for name in _LIBRARIES}


# An edit made after the import does not change the code that runs, and must not be credited with its results.
LOADED_SOURCES = source_hashes()
