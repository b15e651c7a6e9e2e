"""The folder that holds the downloaded files, and whether they are the right ones."""

import os
import warnings
from pathlib import Path

from crowdworth.datasets.registry import File
from crowdworth.errors import InputError

# In a notebook, pooch's optional progress bar warns about missing widgets as it is imported.
with warnings.catch_warnings():
    warnings.filterwarnings("ignore", "IProgress not found")
    import pooch

DATA_VARIABLE = "CROWDWORTH_DATA"


def data_folder() -> Path:
    """`CROWDWORTH_DATA` if it is set, and otherwise the user's cache. It need not exist."""
    return Path(os.environ.get(DATA_VARIABLE) or pooch.os_cache("crowdworth")).expanduser().absolute()


def is_intact(file: File) -> bool:
    path = data_folder() / file.name
    try:
        return path.is_file() and pooch.file_hash(str(path)) == file.sha256
    except OSError as error:
        raise InputError(
            f"Cannot read {path}: {error.strerror}. Set {DATA_VARIABLE} to another folder."
        ) from None
