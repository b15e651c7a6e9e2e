"""Saved models: those of every version keep their meaning, and bad ones are explained."""

import json
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from scipy.special import expit

from crowdworth import CrowdPool
from crowdworth.errors import InputError

# Each folder's models and expected.json were written by the release with that format, from simulated crowds.
DATA = Path(__file__).parent / "data"
EXPECTED = {
    f"{folder}/{name}": expected
    for folder in ("model-v1", "model-v2")
    for name, expected in json.loads((DATA / folder / "expected.json").read_text()).items()
}
VERSION_1 = DATA / "model-v1" / "groups.json"
TEXT = VERSION_1.read_text()
ASKED = pd.DataFrame({"a": [0.7, 0.2, None], "b": [0.6, None, None], "g": [0.9, 0.4, None], "new": 0.3})


@pytest.mark.filterwarnings("ignore:fit never saw")
def test_a_version_1_model_predicts_within_a_point_despite_gaps_and_a_stranger():
    pool = CrowdPool.load(VERSION_1)
    assert_allclose(pool.predict_proba(ASKED)[:, 1], expit([2.7233, -2.0861, -0.8519]), atol=0.01)
    assert_allclose(pool.effective_counts(ASKED), [2.17001734695, 1.99970298986, 1.0], rtol=1e-9)


@pytest.mark.parametrize("name", EXPECTED)
def test_an_earlier_version_opens_whole_and_saves_again(name, tmp_path):
    expected = dict(EXPECTED[name])
    asked = pd.DataFrame(expected.pop("asked"))
    options = pd.DataFrame(expected.pop("options")) if "options" in expected else None
    chances = expit(expected.pop("log_odds"))
    counts = expected.pop("counts")
    CrowdPool.load(DATA / f"{name}.json").save(tmp_path / "again.json")
    assert json.loads((tmp_path / "again.json").read_text())["version"] == 3
    for path in (DATA / f"{name}.json", tmp_path / "again.json"):
        pool = CrowdPool.load(path)
        gaps = np.abs(expit(pool.guarded(asked, options, withheld=0).log_odds) - chances)
        assert gaps.mean() < 0.02
        assert gaps.max() < (0.01 if options is None else 0.05)
        assert_allclose(pool.effective_counts(asked), counts, rtol=1e-9)
        for attribute, values in expected.items():
            tolerance = 0.02 if attribute == "weights" else 1e-9
            assert_allclose(getattr(pool, f"{attribute}_"), values, atol=tolerance, err_msg=attribute)


def test_a_version_2_model_compares_open_questions_with_its_record_unless_it_has_options():
    pool = CrowdPool.load(DATA / "model-v2" / "gaps-and-dates.json")
    usual = pd.concat([pd.DataFrame(EXPECTED["model-v2/gaps-and-dates"]["asked"])] * 3)
    assert pool.guarded(usual).withheld == 0
    assert pool.guarded(usual / 10).withheld > 0.9
    assert not CrowdPool.load(DATA / "model-v2" / "options.json").has_profile_


def test_the_manual_documents_every_key():
    page = (Path(__file__).parents[1] / "book" / "manual" / "model.md").read_text(encoding="utf-8")
    saved = json.loads(CrowdPool.load(DATA / "model-v2" / "gaps-and-dates.json").to_json())
    keys = [*saved, *(key for section in saved.values() if isinstance(section, dict) for key in section)]
    assert [key for key in keys if f"`{key}`" not in page] == []


@pytest.mark.parametrize("names", [["é", "b"], [3, 1], [0.5, "0.5"]])
@pytest.mark.parametrize("classes", [[False, True], ["no", "yes"], [-1, 1]])
def test_names_and_classes_survive(names, classes, tmp_path):
    table = pd.DataFrame(np.random.default_rng(0).normal(size=(20, 2)), columns=names)
    pool = CrowdPool(log_odds=np.True_).fit(table, classes * 10)
    pool.save(tmp_path / "model.json")
    loaded = CrowdPool.load(tmp_path / "model.json")
    assert_array_equal(loaded.classes_, pool.classes_, strict=True)
    assert_array_equal(loaded.predict_proba(table.iloc[:, ::-1]), pool.predict_proba(table))


def changed(path, value, text=TEXT):
    *above, last = path.split(".")
    part = whole = json.loads(text)
    for key in above:
        part = part[key]
    part[last] = value
    return json.dumps(whole).encode()


CURRENT = CrowdPool.load(VERSION_1).to_json()
DAMAGED = {
    "empty": b"",
    "cut short": TEXT[:200].encode(),
    "binary": b"\x80\x04\x95",
    "a list": b"[]",
    "foreign": b'{"version": 7}',
    "version as text": changed("version", "one"),
    "no names": changed("forecasters", []),
    "repeated names": changed("forecasters", ["a"] * 7),
    "short blend": changed("model.blend", [1]),
    "not a number": changed("model.blend", [np.nan] * 6),
    "huge index": changed("model.voices.labels", [10**30] * 7),
    "repeated voices": changed("model.census.informed", [0] * 7),
    "repeated newcomers": changed("model.readings.newcomers", [0] * 14),
    "no spread": changed("model.readings.evidence.spread", [0] * 7),
    "no sources": changed("model.census.tree.level", []),
    "a short column": changed("voices.skill", [1], CURRENT),
    "too few coefficients": changed("calibration.shared", [1], CURRENT),
    "a loop": changed("count_tree.parent", [0, 2, 3], CURRENT),
    "a silent voice": changed("forecasters.voice", [0] * 7, CURRENT),
}


@pytest.mark.parametrize(
    ("content", "message"),
    [*((content, "not a whole saved") for content in DAMAGED.values()), (changed("version", 4), "upgrade")],
    ids=[*DAMAGED, "newer"],
)
def test_a_bad_file_is_explained(content, message, tmp_path):
    (tmp_path / "model.json").write_bytes(content)
    with pytest.raises(InputError, match=rf"model\.json.*{message}"):
        CrowdPool.load(tmp_path / "model.json")
