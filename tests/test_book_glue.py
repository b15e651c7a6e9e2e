"""How glued values and tables are rounded and written."""

import myst_nb
import numpy as np
import pandas as pd
import pytest

from crowdworth.book.glue import glue_download, glue_values
from crowdworth.book.markdown import markdown_table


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
