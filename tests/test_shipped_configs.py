"""The files in `configs/` against the study's table of phases, and against their locks."""

from pathlib import Path

import pytest

from crowdworth.robustness.frozen import load_lockable
from crowdworth.runs.config_file import load_config
from crowdworth.runs.lock import Lock
from crowdworth.runs.published import is_published, published_digests
from crowdworth.study.simulator import Crowd

CONFIGS = Path(__file__).parents[1] / "configs"
EXCHANGEABLE = {
    f"exchangeable-n{n}-rho{rho}-a{a}": Crowd((n,), rho, a)
    for n in (2, 5, 10, 20)
    for rho in (0, 0.1, 0.25, 0.5, 0.75, 1)
    for a in (0.5, 1)
}
GROUPS = {
    f"groups-{name}-rho{rho}": Crowd(partition, rho, 0.5)
    for name, partition in {"9-1": (9, 1), "5-5": (5, 5), "4-3-2-1": (4, 3, 2, 1)}.items()
    for rho in (0, 0.5, 0.9, 1)
}
ONE_GROUP = {"primary-n10-rho05-a05": Crowd((10,), 0.5, 0.5)}
NINE_PLUS_ONE = {"groups-9-1-rho0.9": Crowd((9, 1), 0.9, 0.5)}
# Stage, seed, train, test, repetitions, level, conditions.
PHASES = {
    "production-primary-v1": (1, 73190842, 200, 10_000, 30, 0.975, ONE_GROUP),
    **{
        f"exploratory-stress-exchangeable-m{m}-v1": (2, seed, m, 1000, 8, 0.95, EXCHANGEABLE)
        for seed, m in enumerate((50, 200, 1000), 84173000)
    },
    **{
        f"exploratory-stress-groups-m{m}-v1": (2, seed, m, 2000, 12, 0.95, GROUPS)
        for seed, m in enumerate((50, 200, 1000, 5000), 84173100)
    },
    "source-inference-development-v1": (3, 95174200, 100, 100, 2, 0.975, NINE_PLUS_ONE),
    "source-inference-primary-v1": (3, 95174300, 400, 5000, 30, 0.975, NINE_PLUS_ONE),
    **{
        f"source-inference-sensitivity-m{m}-v1": (3, seed, m, 2000, 12, 0.95, GROUPS)
        for seed, m in enumerate((100, 400, 2000), 95174400)
    },
}


@pytest.mark.parametrize("phase", PHASES)
def test_config_is_the_published_phase(phase):
    c = load_config(CONFIGS / f"{phase}.yml")
    assert (c.stage, c.seed, c.train, c.test, c.repetitions, c.level, c.cells) == PHASES[phase]
    assert (c.phase, c.bootstrap_seed, is_published(c)) == (phase, 95174999, True)


def test_no_other_phase_counts_as_published():
    assert set(published_digests()) == set(PHASES)


def test_follow_up_has_the_protocols_two_gates():
    gates = load_config(CONFIGS / "source-inference-primary-v1.yml").gates
    assert {gate.against: gate.below for gate in gates} == {"scalar": 0, "oracle": 0.01}


def test_every_config_matches_its_lock_and_every_other_lock_is_superseded():
    plans = [load_lockable(path) for path in [*CONFIGS.glob("*.yml"), *CONFIGS.glob("stage4/*.yml")]]
    unlocked = {plan.config.phase for plan in plans}
    for path in (CONFIGS / "locks").glob("*.json"):
        lock = Lock.read(path)
        phases = lock.entries[-1].phases
        locked = [plan for plan in plans if plan.config.phase in phases]
        if locked:
            assert len(locked) == len(phases), f"{path.name} names a config that is gone"
            assert lock.differences(locked) == [], f"see 'What is frozen' in CONTRIBUTING.md, for {path.name}"
            unlocked -= set(phases)
        else:
            name, _, version = path.stem.rpartition("-v")
            assert path.with_stem(f"{name}-v{int(version) + 1}").exists()
    assert unlocked == set()
