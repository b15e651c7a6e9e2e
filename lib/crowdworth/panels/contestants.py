"""What a user may pass as `methods`, turned into named pools."""

from collections.abc import Iterable, Mapping
from typing import Any

from crowdworth.errors import InputError
from crowdworth.pools.base import Pool
from crowdworth.pools.catalogue import POOLS, unfitted

Methods = Mapping[str, Any] | Iterable[Any]


def contestants(methods: Methods) -> dict[str, Pool]:
    """Unfitted pools by name, with CrowdPool first."""
    if not isinstance(methods, Mapping):
        alone = isinstance(methods, str) or hasattr(methods, "fit")
        methods = _named([methods] if alone else methods)
    pools = {name: unfitted(method) for name, method in {"crowd_pool": "crowd_pool", **methods}.items()}
    # The conclusion speaks of these two by name.
    for name in ("crowd_pool", "arithmetic_mean"):
        if name in pools and not isinstance(pools[name], POOLS[name]):
            raise InputError(f"The label {name!r} is kept for {POOLS[name].__name__}. Choose another.")
    if len(pools) == 1:
        raise InputError("`methods` holds no rival to CrowdPool. Leave it out for the usual ones.")
    return pools


def _named(methods: Iterable[Any]) -> dict[str, Any]:
    catalogued, named = {pool: name for name, pool in POOLS.items()}, dict[str, Any]()
    for place, method in enumerate(methods, 1):
        kind = method if isinstance(method, type) else type(method)
        name = method if isinstance(method, str) else catalogued.get(kind, kind.__name__)
        # A CrowdPool with settings of its own is a rival to the usual one.
        taken = name in named or isinstance(method, POOLS["crowd_pool"])
        named[f"{kind.__name__ if kind is not str else name} ({place})" if taken else name] = method
    return named
