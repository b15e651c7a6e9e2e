"""A reader's pools, named in a notebook's parameters."""

import pkgutil
import runpy
from collections.abc import Mapping

from crowdworth.errors import InputError
from crowdworth.pools.base import Pool
from crowdworth.shipped import CONFIGS


def load_pools(places: Mapping[str, str]) -> dict[str, Pool]:
    """An instance of each class at `FILE.py:Class`, in `configs/`, or at `module:Class`."""
    return {label: _class_at(place)() for label, place in places.items()}


def _class_at(place: str) -> type[Pool]:
    file, _, name = place.rpartition(":")
    try:
        if file.endswith(".py"):
            return runpy.run_path(str(CONFIGS / file))[name]
        return pkgutil.resolve_name(place)
    except (OSError, ImportError, LookupError, AttributeError, ValueError) as error:
        raise InputError(
            f"No class at {place!r} ({error!r}). Write FILE.py:Class, or module:Class."
        ) from error
