"""How glued values and tables are rounded and written."""

import json

import myst_nb
import numpy as np
import pandas as pd
import pytest

from crowdworth.book.exports import EXPORTS_VARIABLE, STATUS_FILE
from crowdworth.book.glue import glue_download, glue_values
from crowdworth.book.markdown import markdown_table
from crowdworth.book.phases import run_phases
from crowdworth.book.scorecard_tables import agreement
from crowdworth.runs.scorecard import AGREES, CHANGED


def test_values_are_plain_and_free_of_machine_noise(monkeypatch):
    glued = {}
    monkeypatch.setattr(myst_nb, "glue", lambda key, value, display: glued.update({key: repr(value)}))
    glue_values(total=np.float64(0.1) + 0.2, zero=-1e-17, count=np.int64(3), word=np.str_("no"))
    assert glued == {"total": "0.3", "zero": "0.0", "count": "3", "word": "'no'"}


def test_table_formats_each_kind_of_cell():
    frame = pd.DataFrame(
        {"name": ["a|b", None], "n": [12000, -1], "gap": [-1e-9, np.nan], "gate": [True, False]}
    )
    rows = markdown_table(frame, {"gap": 2}).replace(" ", "").splitlines()
    assert rows[2:] == [r"|a\|b|12,000|0.00|yes|", "|n/a|−1|n/a|no|"]


def test_digits_for_a_missing_column_are_refused():
    with pytest.raises(ValueError, match="gab"):
        markdown_table(pd.DataFrame({"gap": [1.0]}), {"gab": 2})


def test_key_must_be_a_file_name():
    with pytest.raises(ValueError, match="names a file"):
        glue_download("stage/1", pd.DataFrame())


@pytest.mark.parametrize("part", ["stage3", "grid"])
def test_a_changed_phase_withholds_its_own_part_of_the_study_and_no_other(part, tmp_path, monkeypatch):
    monkeypatch.setenv(EXPORTS_VARIABLE, str(tmp_path))
    # The pilot is as published, but is not what either part stands for.
    run_phases("source-inference-development-v1.yml", part=part)
    reports = dict(json.loads(line) for line in (tmp_path / STATUS_FILE).read_text().splitlines())
    assert set(reports) == {"study", part}
    assert "source-inference-development-v1" in reports[part]


def test_values_that_were_not_compared_are_not_counted_as_disagreeing():
    assert agreement(pd.DataFrame({"verdict": [AGREES] * 3})).startswith("All 3 ")
    said = agreement(pd.DataFrame({"verdict": [AGREES] * 41 + [CHANGED] * 32}))
    assert "32 were not compared" in said
    assert "The other 41 agree" in said
