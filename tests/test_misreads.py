"""Tables that could be read as something that they are not. Each is `clean.csv` with one change."""

import re
import unicodedata
import zipfile
from pathlib import Path

import numpy as np
import openpyxl
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest

from crowdworth import InputError, read_panel

CLEAN = Path(__file__).parent / "data/inputs/clean.csv"
LONG = pd.read_csv(CLEAN)
P = LONG["probability"]


def widened(table):
    keys = [name for name in table if name not in ("forecaster", "probability")]
    return table.pivot(index=keys, columns="forecaster", values="probability").reset_index()


@pytest.fixture(params=["long csv", "wide csv", "long xlsx", "wide xlsx", "long parquet", "wide frame"])
def read(request, tmp_path):
    """Reads a long table, after putting it in each shape and format."""
    shape, kind = request.param.split()

    def through(table, **options):
        table, path = widened(table) if shape == "wide" else table, tmp_path / f"table.{kind}"
        if kind == "frame":
            return read_panel(table, **options)
        {"csv": table.to_csv, "xlsx": table.to_excel, "parquet": table.to_parquet}[kind](path, index=False)
        return read_panel(path, **options)

    return through


def assert_same(found, expected=LONG, tolerance=1e-12):
    ours, theirs = (panel.table(panel.questions.index) for panel in (found, read_panel(expected)))
    pd.testing.assert_frame_equal(ours, theirs, check_like=True, atol=tolerance, rtol=0)
    assert found.resolved["outcome"].to_dict() == read_panel(expected).resolved["outcome"].to_dict()


def saying(probabilities):
    return LONG.assign(probability=probabilities)


def joined_by(name, probabilities, table=LONG):
    return pd.concat([table, table.assign(forecaster=name, probability=probabilities)[::5]])


def test_odds(read):
    assert_same(read(saying((1 / P).round(3)), odds=True), tolerance=0.002)
    with pytest.raises(InputError, match="below 1"):
        read(LONG, odds=True)


@pytest.mark.parametrize(("no", "yes"), [("no", "Yes"), (False, True), ("N", "1")])
def test_votes_in_words(read, no, yes):
    assert_same(read(saying(np.where(P > 0.5, yes, no))), saying(1 * (P > 0.5)))


def test_a_fact_in_words_beside_probabilities_is_no_voter():
    assert_same(read_panel(widened(LONG).assign(checked=["yes", "no"] * 32)))


@pytest.mark.parametrize("scale", [1, 100])
def test_rounding_errors(read, scale):
    stray = P.mask(P > 0.8, 1.0000000000000002).mask(P < 0.2, -1e-17)
    assert_same(read(saying(stray * scale), percent=scale == 100), saying(stray.round(2).abs()))


MARKET = LONG["forecaster"] == "market"
RARE = LONG.assign(probability=(2 + 6 * P).round(1), outcome=LONG["outcome"].where(LONG.index >= 15, 1) * 0)
ADVICE = {
    "percentages": (saying((100 * P).round()), ["--percent"]),
    "small percentages": (RARE, ["--percent"]),
    "odds": (saying(1 / P), ["--odds"]),
    "odds with a long shot": (saying((1 / P).mask(LONG.index == 9, 251)), ["--odds"]),
    "odds with a slip": (saying((1 / P).mask(LONG.index == 9, 0.4)), []),
    "one slip": (saying(P.mask(LONG.index == 9, 41)), []),
    "one in percent": (saying(P.mask(MARKET, 100 * P)), []),
    "one not in percent": (saying(P.where(MARKET, 100 * P)), []),
    "log odds": (saying(np.log(P / (1 - P))), []),
    "a code": (saying(P.mask(LONG.index == 9, 999)), ["--missing"]),
    "a range": (saying(P.astype(str).mask(LONG.index == 9, "40-50%")), []),
    "a hedge": (saying(P.astype(str).mask(LONG.index == 9, "unlikely")), []),
}


@pytest.mark.parametrize(("table", "flags"), ADVICE.values(), ids=ADVICE)
@pytest.mark.parametrize("shape", [widened, pd.DataFrame])
def test_a_refusal_advises_only_a_flag_that_fits(table, flags, shape):
    with pytest.raises(InputError) as refusal:
        read_panel(shape(table))
    assert re.findall("--percent|--odds|--missing", str(refusal.value)) == flags


def test_percent_does_not_shrink_a_forecaster_who_wrote_probabilities(read):
    with pytest.raises(InputError, match=r"'market'.*drop --percent"):
        read(saying(P.where(MARKET, 100 * P)), percent=True)


@pytest.mark.parametrize("copy", [LONG["outcome"].fillna(0), 1 - LONG["outcome"]])
@pytest.mark.parametrize("table", [LONG, saying(1 * (P > 0.5))])
def test_a_second_outcome_is_no_forecaster(read, table, copy):
    found = read(joined_by("rain", copy, table))
    assert_same(found, table)
    assert "Left out rain: it gives away the outcome" in " ".join(found.notes)


def test_a_perfect_voter_among_good_ones_stays():
    votes = saying(LONG["outcome"].fillna(0).where(MARKET | (LONG.index % 101 > 0), 1 - LONG["outcome"]))
    assert read_panel(votes).n_forecasters == 5


def test_two_spellings_of_a_name(tmp_path):
    one, other = "Zoë Ng", unicodedata.normalize("NFD", "Zoë\xa0Ng")
    table = LONG.assign(forecaster=LONG["forecaster"].mask(MARKET, np.where(LONG.index % 2, one, other)))
    assert_same(read_panel(table), LONG.replace("market", one))
    assert_same(read_panel(widened(LONG).assign(**{other: 0.5}), ignore=[one]))


@pytest.mark.parametrize("name", ["MARKET", "market.", "ｍａｒｋｅｔ"])
def test_names_that_nearly_match_are_pointed_out(name):
    table = LONG.assign(forecaster=LONG["forecaster"].mask(LONG.index == 9, name))
    assert f"kept apart: market, {name}" in " ".join(read_panel(table).notes)


def test_a_total_of_outcomes_that_comes_to_one():
    total = pd.DataFrame({"question": ["Total"], "probability": 13.9, "outcome": 1})
    assert_same(read_panel(pd.concat([LONG, total])))


def test_chances_of_no_are_pointed_out(read):
    assert "chances of no" in " ".join(read(saying(1 - P)).notes)


def test_guessers_are_not_called_reversed():
    guesses = np.random.default_rng(0).random((20, len(P)))
    assert not any(read_panel(saying(guess)).notes for guess in guesses)


@pytest.mark.parametrize(
    "names", [("created_at", "resolution_date"), ("Datum", "Ende"), ("forecast_at", "end")]
)
@pytest.mark.parametrize("days", [2, -1])
def test_unread_times_may_not_hide_hindsight(read, names, days):
    day = (pd.to_datetime(LONG["resolved_at"]) + pd.Timedelta(days=days)).dt.strftime("%Y-%m-%d")
    late = LONG.assign(forecaster="late", forecast_at=day)[:300:5]
    renamed = dict(zip(["forecast_at", "resolved_at"], names, strict=True))
    table = pd.concat([LONG, late]).rename(columns=renamed)
    with pytest.raises(InputError, match="--forecast-at '{}' --resolved-at '{}'".format(*names)):
        read(table)
    assert_same(read(table, columns=renamed))


def test_unread_times_that_hide_nothing_are_read_past():
    assert_same(read_panel(LONG.rename(columns={"forecast_at": "made", "resolved_at": "ended"})))


def test_a_later_blank_withdraws(read):
    later = LONG.query("question == 'q61'").assign(forecast_at="2025-07-13", probability=P.mask(MARKET))
    found = read(pd.concat([LONG, later]))
    assert_same(found, LONG.query("question != 'q61' or forecaster != 'market'"))
    assert list(found.left_out.query("reason == 'withdrawn'")["forecaster"]) == ["market"]


@pytest.mark.parametrize(
    ("question", "day", "counted"),
    [("q01", "2025-01-14", 319), ("q01", "2025-01-20", 320), ("q61", "2025-07-01", 320), ("q61", "", 320)],
)
def test_a_blank_withdraws_only_between_the_forecast_and_resolution(question, day, counted):
    blank = LONG[MARKET & (LONG["question"] == question)].assign(probability=np.nan, forecast_at=day)
    assert len(read_panel(pd.concat([LONG, blank])).forecasts) == counted


def test_one_update_in_a_wide_table_withdraws_no_other():
    update = LONG[MARKET][-1:].assign(forecast_at="2025-07-22")
    assert_same(read_panel(widened(pd.concat([LONG, update]))))


@pytest.mark.parametrize(("shape", "lines"), [(widened, [63]), (widened, [62, 64]), (pd.DataFrame, [9])])
def test_short_rows_among_whole_ones(tmp_path, shape, lines):
    rows = shape(LONG).to_csv(index=False).splitlines()
    for line in lines:
        cells = rows[line - 1].split(",")
        rows[line - 1] = ",".join(cells[:4] + cells[5:])
    (tmp_path / "in.csv").write_text("\n".join(rows) + "\n")
    with pytest.raises(InputError, match=f"line {lines[0]},.*wrong columns"):
        read_panel(tmp_path / "in.csv")


def test_a_file_that_drops_empty_cells_by_habit(tmp_path):
    (tmp_path / "in.csv").write_text(CLEAN.read_text().replace(",\n", "\n") + "Exported by,me\n")
    assert_same(
        read_panel(tmp_path / "in.csv"),
        pd.concat([LONG, pd.DataFrame({"question": ["Exported by"], "forecaster": "me"})]),
    )


@pytest.fixture
def workbook(tmp_path):
    def edited(table, edit, rewrite=lambda xml: xml):
        table.to_excel(path := tmp_path / "book.xlsx", index=False)
        book = openpyxl.load_workbook(path)
        edit(book.active)
        book.save(path)
        with zipfile.ZipFile(path) as old, zipfile.ZipFile(tmp_path / "new.xlsx", "w") as new:
            for name in old.namelist():
                new.writestr(name, rewrite(old.read(name).decode()))
        return tmp_path / "new.xlsx"

    return edited


@pytest.mark.parametrize(
    ("style", "scale"), [("0%", 1), ("0.0%;[Red]-0.0%", 1), ('0"%"', 100), ("0\\%", 100)]
)
def test_a_cell_shown_as_a_percentage(workbook, style, scale):
    def edit(sheet):
        for cell in sheet["C"][1::5]:
            cell.value, cell.number_format = cell.value / 100 * scale, style

    assert_same(read_panel(workbook(saying((100 * P).round()), edit), percent=True))


@pytest.mark.parametrize(("shape", "cell"), [(widened, "F3"), (pd.DataFrame, "C9"), (pd.DataFrame, "D9")])
@pytest.mark.parametrize("stored", ["<v/>", "<v>0</v>"])
def test_a_formula_with_no_saved_value(workbook, shape, cell, stored):
    path = workbook(
        shape(LONG),
        lambda sheet: sheet.__setitem__(cell, "=1/2"),
        lambda xml: re.sub("<v ?/>|<v></v>", stored, xml),
    )
    with pytest.raises(InputError, match=f"no saved value in cell {cell}.*save it"):
        read_panel(path)


def test_formulas_that_are_saved_or_not_needed(workbook):
    def edit(sheet):
        sheet["C2"], sheet["D321"], sheet["G1"], sheet["G2"] = "=41/100", '=""', "score", "=C2^2"
        sheet.append(["Average", None, "=AVERAGE(C2:C321)"])

    def save(xml):
        return re.sub(r"(41/100</f>)(<v ?/>|<v></v>)", r"\1<v>0.41</v>", xml).replace(
            'r="D321"', 'r="D321" t="str"'
        )

    assert_same(read_panel(workbook(LONG, edit, save)))


def test_merged_cells_hold_for_every_row(tmp_path):
    keys = ["question", "outcome", "forecast_at", "resolved_at", "forecaster"]
    LONG.set_index(keys).to_excel(tmp_path / "book.xlsx", merge_cells=True)
    assert_same(read_panel(tmp_path / "book.xlsx"))


def test_a_number_merged_across_holds_for_each_column_but_a_heading_does_not(workbook):
    def edit(sheet):
        sheet["A66"] = "Next year"
        sheet.merge_cells("A66:I66")
        sheet.merge_cells("E2:F3")

    expected = widened(LONG)
    expected.iloc[:2, 4:6] = expected.iloc[0, 4]
    assert_same(read_panel(workbook(widened(LONG), edit)), expected)


@pytest.mark.parametrize("shape", [widened, pd.DataFrame])
@pytest.mark.parametrize("kind", [pl.from_pandas, lambda table: pl.from_pandas(table).lazy(), pa.table])
def test_polars_and_arrow_tables_are_read_by_name(shape, kind):
    typed = LONG.astype({"outcome": "boolean", "forecast_at": "datetime64[us]", "probability": "float32"})
    table = shape(typed).astype({"question": "category"}).iloc[:, ::-1]
    assert_same(read_panel(kind(table)), tolerance=1e-7)
