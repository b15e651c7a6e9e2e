"""The study's 13 configs, against which a ledger's claim to be published is checked."""

from .declaration import Cell, Design

_BOOTSTRAP_SEED = 95174999
_EVEN = (Cell("primary-n10-rho05-a05", (10,), 0.5, 0.5),)
_NINE_PLUS_ONE = (Cell("groups-9-1-rho0.9", (9, 1), 0.9, 0.5),)
_EXCHANGEABLE_GRID = tuple(
    Cell(f"exchangeable-n{size}-rho{overlap}-a{strength}", (size,), overlap, strength)
    for size in (2, 5, 10, 20)
    for overlap in (0, 0.1, 0.25, 0.5, 0.75, 1)
    for strength in (0.5, 1)
)
_GROUP_GRID = tuple(
    Cell(f"groups-{'-'.join(map(str, partition))}-rho{overlap}", partition, overlap, 0.5)
    for partition in ((9, 1), (5, 5), (4, 3, 2, 1))
    for overlap in (0, 0.5, 0.9, 1)
)
_GATES = {
    "production-primary-v1": (("arithmetic_mean", 0.0), ("independent", 0.0)),
    "source-inference-primary-v1": (("scalar", 0.0), ("oracle", 0.01)),
}
# Name, stage, first seed, training sizes, test questions, repetitions, level, cells.
_FAMILIES = (
    ("production-primary-v1", 1, 73190842, (200,), 10_000, 30, 0.975, _EVEN),
    (
        "exploratory-stress-exchangeable-m{}-v1",
        2,
        84173000,
        (50, 200, 1000),
        1000,
        8,
        0.95,
        _EXCHANGEABLE_GRID,
    ),
    ("exploratory-stress-groups-m{}-v1", 2, 84173100, (50, 200, 1000, 5000), 2000, 12, 0.95, _GROUP_GRID),
    ("source-inference-development-v1", 3, 95174200, (100,), 100, 2, 0.975, _NINE_PLUS_ONE),
    ("source-inference-primary-v1", 3, 95174300, (400,), 5000, 30, 0.975, _NINE_PLUS_ONE),
    ("source-inference-sensitivity-m{}-v1", 3, 95174400, (100, 400, 2000), 2000, 12, 0.95, _GROUP_GRID),
)

PUBLISHED = frozenset(
    Design(
        name.format(train),
        stage,
        seed + step,
        _BOOTSTRAP_SEED,
        train,
        test,
        repetitions,
        level,
        _GATES.get(name, ()),
        cells,
    )
    for name, stage, seed, trains, test, repetitions, level, cells in _FAMILIES
    for step, train in enumerate(trains)
)
