"""What `read_panel` makes of the tables that people bring."""

import gzip
from pathlib import Path

import pandas as pd
import pytest

from crowdworth import InputError, read_panel, tables
from crowdworth.panels import reading

CLEAN = Path(__file__).parent / "data/inputs/clean.csv"
HEAD = "question,forecaster,probability,outcome\n"
TIMED = "question,forecaster,probability,outcome,forecast_at,resolved_at\n"
MANY = "more than two outcomes"


@pytest.fixture
def read(tmp_path):
    def from_content(content, **options):
        (tmp_path / "table").write_bytes(content if isinstance(content, bytes) else content.encode())
        return read_panel(tmp_path / "table", **options)

    return from_content


def said(found):
    return {(row.question, row.forecaster): row.probability for row in found.forecasts.itertuples()}


@pytest.mark.parametrize("wide", [False, True])
@pytest.mark.parametrize("kind", ["tsv", "gzip", "semicolons", "excel", "parquet", "index", "frame"])
def test_every_format_reads_as_the_csv_does(tmp_path, kind, wide):
    table, path = pd.read_csv(CLEAN, parse_dates=["forecast_at", "resolved_at"]), tmp_path / "table.xlsx"
    if wide:
        keys = ["question", "outcome", "forecast_at", "resolved_at"]
        table = table.pivot(index=keys, columns="forecaster", values="probability").reset_index()
    table["outcome"] = table["outcome"].astype("boolean")
    zoned = table["forecast_at"].dt.tz_localize("UTC").dt.tz_convert("Asia/Tokyo")
    typed = table.assign(forecast_at=zoned).convert_dtypes().astype({"question": "category"})
    {
        "tsv": lambda: table.to_csv(path, sep="\t"),
        "gzip": lambda: table.to_csv(path, compression="gzip", index=False),
        "semicolons": lambda: table.to_csv(path, sep=";", decimal=",", date_format="%d.%m.%y"),
        "excel": lambda: table.to_excel(path, startrow=3, startcol=1, index=False),
        "parquet": lambda: typed.to_parquet(path),
        "index": lambda: typed.set_index("question").to_parquet(path),
        "frame": lambda: None,
    }[kind]()
    found, clean = read_panel(typed.set_index("question") if kind == "frame" else path), read_panel(CLEAN)
    assert said(found) == said(clean)
    pd.testing.assert_frame_equal(found.questions.sort_index(), clean.questions)


def test_a_workbook_with_numeric_ids_percent_formats_and_two_tables(tmp_path):
    import openpyxl

    book, path = openpyxl.Workbook(), tmp_path / "book.xlsx"
    for sheet in (book.create_sheet("old"), book.create_sheet("new")):
        for row in (["Title"], [], ["question", "outcome", 7, "007"], [12, True, 0.41, "5%"]):
            sheet.append(row)
        sheet["C4"].number_format = "0%"
    book.save(path)
    with pytest.raises(InputError, match="--sheet"):
        read_panel(path)
    found = read_panel(path, sheet="new")
    assert said(found) == {("12", "7"): 0.41, ("12", "007"): 0.05}
    assert set(found.forecasts["line"]) == {4}


def test_binary_columns_of_parquet_are_names(read):
    table = pd.DataFrame({"question": [b"q"], "forecaster": ["Zoë".encode()], "probability": [0.5]})
    assert said(read(table.to_parquet())) == {("q", "Zoë"): 0.5}


WESTERN = ["Zoë", "José", "Müller", "O’Neil", "€", "Ångström", "ß", "é", "plain", "Ñu", "São", "à b", "Œuf"]
WORLD = [
    *WESTERN,
    "李",
    "Иван",
    "🙂",
    "a🙂b",
    "👩‍🔬",
    "محمد",
    "Łódź",
    "α",
    "±",
    "½",
    "→",
    "✓",
    "한",
    "x²",
    "à€",
    "büИe",
    "aeИe🙂",
    "ø€à",
]


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "cp1252"])
def test_names_are_never_garbled(read, encoding):
    garbled = []
    for name in WESTERN if encoding == "cp1252" else WORLD:
        for rows in ("", "q2,b,0.25,0\n" * 301):
            found = read(f"{HEAD}{rows}q,{name},0.5,1\n".encode(encoding)).forecasters[-1]
            garbled += [(name, found)] * (found != name)
    assert garbled == []


@pytest.mark.parametrize(
    ("typed", "meant"),
    [
        ("2025-01-13T14:00+01:00", "2025-01-13 13:00"),
        ("2025-01-13 14:00 GMT+1", "2025-01-13 13:00"),
        ("2025-01-13 14:00:00 UTC", "2025-01-13 14:00"),
        ("2025-01-13 02:00 PM", "2025-01-13 14:00"),
        ("1/13/2025 12:30 AM", "2025-01-13 00:30"),
        ("1/13/25 2:05:00 pm", "2025-01-13 14:05"),
        ("13/01/99", "1999-01-13"),
        ("02.01.2025", "2025-01-02"),
        ("13-Jan-25", "2025-01-13"),
        ("January 13, 2025 2pm", "2025-01-13 14:00"),
        ("Mon, 13 Jan 2025 14:00:00 -0500", "2025-01-13 19:00"),
        ("2025/1/2", "2025-01-02"),
        ("20250113", "2025-01-13"),
        ("45670.5", "2025-01-13 12:00"),
        ("1736776800000", "2025-01-13 14:00"),
    ],
)
def test_spellings_of_a_time(read, typed, meant):
    found = read(f'{TIMED}q,a,0.5,,"{typed}",\n')
    assert found.questions["forecast_at"].iloc[0] == pd.Timestamp(meant, tz="UTC")


@pytest.mark.parametrize(
    "typed", ["01/02/2025", "2025-01-13 14:00 EST", "Jan 2025", "13 Jan", "14:00", "2025-13-01", "31/02/2025"]
)
def test_a_doubtful_time_is_refused(read, typed):
    with pytest.raises(InputError, match="line 2, question 'q'"):
        read(f"{TIMED}q,a,0.5,,{typed},\n")


REFUSED = [
    (HEAD + "q,a,0.5,2\n", {}, MANY),
    (HEAD + "q,a,0.5,Labour\n", {}, MANY),
    (HEAD + "q,a,0.5,1\nq,a,0.3,0\n", {}, MANY),
    (HEAD + "q,a,0.5,\nq,a,0.3,\n", {}, MANY),
    (HEAD + 'q,a,"[0.2, 0.3, 0.5]",\n', {}, MANY),
    ("answer," + HEAD + "x,q,a,0.33,\ny,q,a,0.33,\nz,q,a,0.33,\n", {}, "line 3.*--option 'answer'"),
    ("Choice," + TIMED + "x,q,a,0.2,,2025-01-01,\ny,q,a,0.5,,2025-01-02,\n", {}, "--option 'Choice'"),
    ("Title\n\n" + HEAD + '"two\nlines",a,0.5,1\n\nq,a,x,1\n', {}, "line 7, question 'q'"),
    (HEAD + "q,a,0.5,1\nq,b,0.5,1\nq,c,0.", {}, "line 4.*cut off"),
    (HEAD + 'q,"a,0.5,1\n', {}, "line 2.*quotation"),
    (HEAD + "q,a,0,5,1\n", {}, "line 2.*decimal comma"),
    (TIMED + "".join(f"q{day},a,0.5,,25-01-{day},\n" for day in (11, 14, 20)), {}, "year first"),
    (TIMED + "q,a,0.5,,13/01/2025,\nr,a,0.5,,01/13/2025,\n", {}, "line 3.*one order"),
    ("question,outcome,a,\nq,1,0.5,0.4\n", {}, "line 2.*column 4"),
    ("question,outcome,a,a\nq,1,0.5,0.4\n", {}, "both named"),
    ("question,result,a\nq,1,0.5\n", {}, "--outcome"),
    (HEAD + "q,a,0.5,1\n", {"columns": {"question": "outcome", "outcome": "outcome"}}, "both name"),
    (HEAD + "q,a,0.5,1\n", {"columns": {"forecaster": "question"}}, "--question"),
    ("question,outcome,who,p\nq,1,a,0.5\nq,1,b,0.4\n", {}, "--forecaster"),
    (
        "question,outcome,forecast_at,who,p,confidence\n"
        + "".join(f"{q},,2025-01-0{day},f{day},0.5,0.9\n" for q in "qr" for day in (1, 2)),
        {},
        "--forecaster",
    ),
    ("", {}, "empty"),
    (HEAD.encode("utf-16-le"), {}, "UTF-8"),
    (HEAD, {}, "no forecasts"),
    (bytes(range(256)) * 9, {}, "not text"),
    (gzip.compress(HEAD.encode() * 9, mtime=0)[:-12], {}, "cannot be read"),
    (b"PAR1 and no more", {}, "Parquet"),
    (b"PK\x03\x04 and no more", {}, "workbook"),
]


@pytest.mark.parametrize(("content", "options", "message"), REFUSED, ids=range(len(REFUSED)))
def test_refusals_say_where_and_why(read, content, options, message):
    with pytest.raises(InputError, match=message):
        read(content, **options)


@pytest.mark.parametrize(
    ("header", "columns"),
    [
        ("forecaster,question,probability,outcome", {"question": "forecaster", "forecaster": "question"}),
        ("question,event,probability,outcome", {"forecaster": "event"}),
        ("id,who,p,y", {"question": "id", "forecaster": "who", "probability": "p", "outcome": "y"}),
    ],
)
def test_columns_under_other_names(read, header, columns):
    assert said(read(f"{header}\nq,a,0.5,1\nq,b,0.4,1\n", columns=columns)) == {
        ("q", "a"): 0.5,
        ("q", "b"): 0.4,
    }


def test_total_is_a_question_only_with_an_outcome_or_a_date(read):
    found = read("question,outcome,a,mean\nTotal,yes,0.5,\nq,0,0.1,0.1\nAverage,0.5,0.3,\n")
    assert list(found.questions.index) == ["Total", "q"]
    assert list(found.left_out["reason"]) == ["a total, not a question"]
    assert "Taken for forecasters: mean" in " ".join(found.notes)


def test_a_forecaster_who_mostly_skips_is_not_a_column_of_notes(read):
    found = read("question,outcome,a,b\nq,1,.5,skip\nr,0,.5,skip\ns,,.5,.9\n", missing=["skip"])
    assert said(found)["s", "b"] == 0.9


def test_bookkeeping_columns_are_no_forecasters(read):
    found = read("ID,question,outcome,result,a\n1,q,1,1,40\n2,r,0,0,30\n", percent=True)
    assert list(found.forecasters) == ["a"]
    assert "Columns not used: ID, result." in found.notes


def test_unmapped_times_are_pointed_out(read):
    found = read("timestamp,close_date," + HEAD + "2025-02-01,2025-01-01,q,a,0.99,1\n")
    assert "times in timestamp, close_date, name them with --forecast-at" in " ".join(found.notes)


def test_each_row_left_out_has_its_reason(read):
    rows = [("a", "2025-01-01"), ("a", "2025-01-01"), ("a", "2025-01-02"), ("b", "2025-01-09"), ("c", "")]
    text = "".join(f"q,{name},0.5,1,{day},2025-01-09T09:00\n" for name, day in rows)
    assert dict(read(TIMED + text, lead="0").left_out[["line", "reason"]].to_numpy()) == {
        2: "superseded",
        3: "duplicate",
        5: "made at or after resolution",
        6: "undated on a resolved question",
    }


@pytest.mark.parametrize(
    ("module", "limit", "value"),
    [
        (tables.settings, "MOST_BYTES", 5000),
        (tables.text, "MOST_ROWS", 99),
        (tables.header, "MOST_CELLS", 99),
        (tables.stacking, "MOST_ROWS", 99),
        (reading, "MOST_FORECASTERS", 4),
    ],
)
def test_limits_apply_to_what_a_file_unpacks_to(read, monkeypatch, module, limit, value):
    monkeypatch.setattr(module, limit, value)
    with pytest.raises(InputError, match=f"more than {value:,} .*limit"):
        read(gzip.compress(CLEAN.read_bytes()))
