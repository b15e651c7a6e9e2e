"""Forecasts in the shapes that people publish. Each is `clean.csv`, reshaped, and must read as it does."""

import gzip
import json
import re
import shlex
import subprocess
import sys
import zipfile
from pathlib import Path

import numpy as np
import openpyxl
import pandas as pd
import pyarrow as pa
import pyarrow.parquet as pq
import pytest
from typer.testing import CliRunner

from crowdworth import InputError, pool_crowd, read_panel, write_results
from crowdworth.cli import app

CLEAN = Path(__file__).parent / "data/inputs/clean.csv"
LONG = pd.read_csv(CLEAN, dtype={"outcome": "Int64"})
PLAIN = LONG.iloc[:, :4]
WIDE = PLAIN.pivot(index=["question", "outcome"], columns="forecaster", values="probability").reset_index()
TRUTH = LONG.drop_duplicates("question")[["question", "outcome", "resolved_at"]]
NUMBER = PLAIN["question"].str[1:].astype(int)


@pytest.fixture(autouse=True)
def _in_an_empty_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def saved(table, name="table.csv", **how):
    Path(name).parent.mkdir(parents=True, exist_ok=True)
    table.to_csv(name, **{"index": False} | how)
    return name


def assert_clean(found, rename=str, expected=LONG):
    expected = read_panel(expected)
    ours, theirs = (panel.table(panel.questions.index) for panel in (found, expected))
    pd.testing.assert_frame_equal(ours.rename(index=rename), theirs, check_like=True)
    assert found.resolved["outcome"].rename(index=rename).to_dict() == expected.resolved["outcome"].to_dict()


def notes(panel):
    return " ".join(panel.notes)


def by_number(name):
    return f"q{int(name):02}"


def command(line):
    return CliRunner().invoke(app, shlex.split(line), catch_exceptions=False)


@pytest.mark.parametrize("kind", ["file", "folder"])
@pytest.mark.parametrize("numbered", [False, True])
def test_a_file_for_each_forecaster(kind, numbered):
    files = [
        saved(
            rows.drop(columns=["forecaster", *["question"] * numbered]),
            f"{name}.csv.gz" if kind == "file" else f"{name}/p.csv",
        )
        for name, rows in LONG.groupby("forecaster")
    ]
    found = read_panel(files, forecaster_from=kind)
    assert_clean(found, by_number if numbered else str)
    assert ("row number" in notes(found)) == numbered


def test_files_of_different_formats_and_column_orders_stack_and_keep_their_lines():
    saved(pd.concat([LONG[:100], LONG[:1]]), "a.csv", sep=";")
    LONG[100:200].iloc[:, ::-1].to_parquet("b.parquet", index=False)
    LONG[200:].to_json("c.jsonl", orient="records", lines=True)
    found = read_panel(["a.csv", "b.parquet", "c.jsonl"])
    assert_clean(found)
    assert found.left_out.iloc[0].tolist() == [102, "q01", LONG["forecaster"][0], "duplicate", "a.csv"]
    saved(LONG[:3].assign(probability=["0.5", "what", "0.2"], question="new"), "d.csv")
    with pytest.raises(InputError, match=r"^d\.csv: line 3, question 'new'"):
        read_panel(["a.csv", "d.csv"])


@pytest.mark.parametrize(
    ("change", "message"),
    [(lambda t: t[1:], "matched by number"), (lambda t: t[::-1], "--question 'image'")],
)
def test_rows_are_never_matched_by_number_if_they_may_not_line_up(change, message):
    table = (
        WIDE[["outcome", "market"]].rename(columns={"market": "probability"}).assign(image=WIDE["question"])
    )
    files = [saved(change(table), "a.csv"), saved(table, "b.csv")]
    with pytest.raises(InputError, match=message):
        read_panel(files, forecaster_from="file")


@pytest.mark.parametrize("forecasts", [LONG.drop(columns=["outcome", "resolved_at"]), WIDE.assign(outcome=1)])
def test_outcomes_from_a_second_table(forecasts):
    extra = pd.DataFrame({"question": ["x", "y"], "outcome": ["1", "42.5"]})
    found = read_panel(forecasts, outcomes=saved(pd.concat([TRUTH[:62], extra])[::-1], "truth.csv"))
    assert_clean(found)
    assert found.left_out.empty
    assert found.resolved["resolved_at"].notna().all()
    assert re.search(r"match no forecast: 2 .*so are open: 2 \(q63, q64\)", notes(found))


def test_outcomes_that_conflict_or_match_nothing_are_refused():
    forecasts = PLAIN.drop(columns="outcome")
    twice = saved(pd.concat([TRUTH, TRUTH[:1].assign(outcome=1 - TRUTH["outcome"].iloc[0])]), "truth.csv")
    with pytest.raises(InputError, match=r"^truth\.csv: line 66.*line 2\."):
        read_panel(forecasts, outcomes=twice)
    with pytest.raises(InputError, match=r"'z01'.*'q01'"):
        read_panel(forecasts, outcomes=TRUTH.assign(question=TRUTH["question"].str.replace("q", "z")))


def test_outcomes_on_another_sheet():
    with pd.ExcelWriter("book.xlsx") as writer:
        PLAIN.drop(columns="outcome").to_excel(writer, sheet_name="said", index=False)
        TRUTH.to_excel(writer, sheet_name="truth", index=False)
    assert_clean(read_panel("book.xlsx", sheet="said", outcomes="book.xlsx"))


def test_outcomes_by_row_number():
    forecasts = saved(WIDE.drop(columns=["question", "outcome"]))
    outcomes = WIDE[["outcome"]].astype(object).fillna("open")
    assert_clean(read_panel(forecasts, outcomes=saved(outcomes, "y.csv")), by_number)
    with pytest.raises(InputError, match=r"table\.csv has 64 and y\.csv has 63"):
        read_panel(forecasts, outcomes=saved(outcomes[1:], "y.csv"))


def test_row_names_without_a_heading_are_named_as_a_cause():
    WIDE.set_index("question").to_csv("table.tsv", sep="\t", index_label=False)
    with pytest.raises(InputError, match="no heading"):
        read_panel("table.tsv")


def test_a_question_for_each_combination_and_one_event_for_each_outcome():
    forecasts = pd.concat([PLAIN.assign(horizon=1), PLAIN.assign(horizon=2, probability=0.5)]).drop(
        columns="outcome"
    )
    found = read_panel(forecasts, outcomes=TRUTH, columns={"question": ["question", "horizon"]})
    assert (found.n_resolved, found.n_open, found.resolved["event"].nunique()) == (120, 8, 60)
    assert_clean(found.only(found.forecasts["question"].str.endswith("| 1")), lambda name: name[:3])


def test_combinations_cannot_collide():
    table = pd.DataFrame({"a": ["x | y", "x"], "b": ["z", "y | z"], "outcome": [0, 1], "ann": [0.2, 0.7]})
    assert read_panel(table, columns={"question": ["a", "b"]}).n_resolved == 2


def test_a_wide_table_with_no_question_column():
    indexed = WIDE.set_index("question").rename_axis(None)
    for source in (saved(indexed, index=True), indexed):
        assert_clean(found := read_panel(source))
        assert "unnamed first column" in notes(found)
    text = WIDE.drop(columns="question").to_csv(index=False).replace("\n", "\n\n", 9)
    Path("table.csv").write_text(f"My title\n\n{text}")
    assert_clean(read_panel("table.csv"), by_number)


@pytest.mark.parametrize("index", [False, True])
@pytest.mark.parametrize(
    "names", [["item", "model", "p"], ["sujet", "auteur", "p"], ["id", "forecaster", "probability"]]
)
def test_a_long_table_never_has_its_rows_taken_for_questions(names, index):
    with pytest.raises(InputError, match="--question"):
        read_panel(saved(PLAIN.set_axis([*names, "outcome"], axis=1), index=index))


def test_where_keeps_rows_in_each_table_that_has_the_column():
    forecasts = pd.concat(
        [PLAIN.assign(kind=np.where(NUMBER < 9, "A", "b")), PLAIN.assign(kind="c", probability=700)]
    )
    truth = pd.concat([TRUTH.assign(version=2.0), TRUTH.assign(version=1.0, outcome=0)])
    found = read_panel(forecasts, outcomes=truth, where={"kind": ["a", "b"], "version": 2})
    assert_clean(found)
    assert "passed over: 320" in notes(found)
    with pytest.raises(InputError, match="kind holds 'A', 'b', 'c'"):
        read_panel(forecasts, where={"kind": "z"})
    with pytest.raises(InputError, match="--where: there is no column 'knid'"):
        read_panel(PLAIN, where={"knid": "a"})


def test_facts_are_not_silently_forecasters():
    turn = np.arange(64)
    table = WIDE.assign(sex=turn % 2, fold=turn % 5, question_weight=1 / (1 + turn % 3), PassengerId=turn)
    assert_clean(found := read_panel(table))
    assert "from the columns: " + ", ".join(WIDE.columns[2:]) in notes(found)
    assert "no forecaster: sex, fold, question_weight, PassengerId" in notes(found)
    assert "never vary: smoker" in notes(read_panel(table.assign(smoker=turn % 2)))
    assert list(read_panel(table, only=["market", "sex"]).forecasters) == ["market", "sex"]


@pytest.mark.parametrize("table", [WIDE, PLAIN.assign(outcome=PLAIN["outcome"].mask(PLAIN.index % 5 > 0))])
def test_only(table):
    assert_clean(read_panel(table, only="market"), expected=PLAIN.query("forecaster == 'market'"))
    with pytest.raises(InputError, match="no forecaster 'markt'"):
        read_panel(table, only=["market", "markt"])


@pytest.mark.parametrize(("no", "yes"), [("fail", "Pass"), ("-1", "1"), ("1", "2"), ("1", "0")])
@pytest.mark.parametrize("votes", [False, True])
def test_the_users_own_labels(no, yes, votes):
    expected = PLAIN.assign(probability=PLAIN["probability"].round()) if votes else PLAIN.replace(0.41, 1.0)
    labelled = expected.assign(outcome=expected["outcome"].map({0: no, 1: yes}))
    labelled = (
        labelled.assign(probability=expected["probability"].map({0: no, 1: yes})) if votes else labelled
    )
    table = pd.concat([labelled, labelled[:5].assign(question="q99", outcome="skipped")])
    found = read_panel(table, yes=yes.lower(), no=no, annulled="skipped")
    assert_clean(found, expected=expected)
    assert "1 question as annulled" in notes(found)


def test_half_a_set_of_labels_does_not_make_everything_yes():
    with pytest.raises(InputError, match="'1' is neither"):
        read_panel(PLAIN.assign(outcome=PLAIN["outcome"] + 1), yes="2")


def test_odds_lose_their_margin_over_options():
    table = pd.DataFrame({"question": "m", "option": list("hda"), "outcome": "", "bookie": [1.8, 3.6, 3.6]})
    found = read_panel(table, odds=True)
    assert found.forecasts["probability"].tolist() == pytest.approx([0.5, 0.25, 0.25])
    assert "Margin removed" in notes(found)


@pytest.mark.parametrize("table", [PLAIN, LONG])
def test_samples_are_averaged_even_if_equal_or_dated(table):
    said = table["probability"]
    samples = [table.assign(probability=said - 0.01), table.assign(probability=said - 0.01)]
    samples.append(
        table.assign(
            probability=said + 0.02,
            **{name: table[name] + "T00:05" for name in table.filter(["forecast_at"])},
        )
    )
    found = read_panel(pd.concat(samples), repeats="mean")
    assert_clean(found)
    assert found.left_out.empty


def test_sampled_votes_become_shares():
    table = pd.DataFrame({"question": "q", "forecaster": "m", "option": list("aabc"), "probability": 1})
    assert read_panel(table, repeats="mean").forecasts["probability"].tolist() == [0.5, 0.25, 0.25]


@pytest.mark.parametrize("kind", ["lines", "list", "nested", "zip", "zipped workbook"])
def test_json_and_zip(kind):
    records, options = json.loads(LONG.to_json(orient="records")), {}
    records = [{key: value for key, value in record.items() if value is not None} for record in records[::-1]]
    if kind == "nested":
        records = [
            record | {"forecaster": {"id": record["forecaster"]}, "why": ["\ud83d"], "cut": "\ud83d"}
            for record in records
        ]
        options = {"columns": {"forecaster": "forecaster.id"}}
    Path("data").write_text(
        json.dumps(records, indent=1) if kind == "list" else "\n".join(map(json.dumps, records))
    )
    if "zip" in kind:
        LONG.to_excel("t.xlsx", index=False)
        with zipfile.ZipFile("data", "w", zipfile.ZIP_DEFLATED) as archive:
            archive.write(*(["t.xlsx"] if "book" in kind else [CLEAN, "export/t.csv"]))
            archive.writestr("__MACOSX/._t.csv", "x")
            archive.writestr("README.txt", "x")
    assert_clean(read_panel("data", **options))


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ('{"count": 1, "data": [{"question": "q"}]}', "one object.*'count', 'data'"),
        ('{"question": "q"}\n{"question": \n', "line 2.*JSON"),
        ("[[1, 2]]", "no table"),
        ("q1,ann,0.4,1\nq1,bob,0.5,1\n", "(?s)needs a header.*columns are 'q1', 'ann'"),
    ],
)
def test_a_refusal_names_the_true_cause(text, message):
    Path("data").write_text(text)
    with pytest.raises(InputError, match=message):
        read_panel("data")


@pytest.mark.parametrize(
    ("said", "outcome"),
    [("", "41.5"), ("", ""), ("[0.2, 0.8]", "Canada"), ("41", "43.5"), ("2e3", ""), ("2027-03-01", "")],
)
def test_a_question_with_no_probabilities_is_left_out_and_counted(said, outcome):
    found = read_panel(
        pd.concat([PLAIN, PLAIN[:5].assign(question="other", probability=said, outcome=outcome)])
    )
    assert_clean(found)
    assert "1 question with no probabilities: other" in notes(found)
    assert found.left_out["reason"].tolist() == ["no probabilities"] * 5


def test_one_question_in_percent_is_still_refused():
    with pytest.raises(InputError, match="q01"):
        read_panel(PLAIN.assign(probability=PLAIN["probability"].mask(NUMBER == 1, 41)))


def renamed(*names):
    return PLAIN.set_axis(names, axis=1)


OPTIONS = pd.concat(
    [
        LONG.assign(side="up"),
        LONG.assign(
            side="down",
            probability=(1 - LONG["probability"]).round(2),
            outcome=1 - LONG["outcome"],
            forecast_at=LONG["forecast_at"] + "T00:01",
        ),
    ]
)
MENDED = {
    "names": (
        renamed("item_id", "model", "prob", "truth"),
        "--forecaster model --question item_id --probability prob --outcome truth",
    ),
    "foreign names": (
        renamed("Frage", "Wer", "Wert", "Ausgang"),
        "--probability Wert --outcome Ausgang --question Frage --forecaster Wer",
    ),
    "names and scale": (
        renamed("question", "user", "score", "outcome").assign(score=lambda t: 100 * t["score"]),
        "--percent",
    ),
    "labels": (
        PLAIN.assign(outcome=PLAIN["outcome"].map({0: "won't", 1: "did"})),
        "--no 'won'\"'\"'t' --yes did",
    ),
    "a negative label": (PLAIN.assign(outcome=2 * PLAIN["outcome"] - 1), "--no=-1 --yes 1"),
    "ids": (WIDE.assign(ticket=range(28959, 29023), size=range(-9, 119, 2)), "--ignore ticket --ignore size"),
    "options": (
        OPTIONS.drop(columns="outcome").assign(
            outcome=OPTIONS["outcome"].map({1: "up"}).where(OPTIONS["side"] == "up")
        ),
        "--option side",
    ),
    "horizons": (
        pd.concat([PLAIN.assign(weeks=1), PLAIN.assign(weeks=2, probability=0.3)]),
        "--question question --question weeks",
    ),
    "odds": (
        OPTIONS.assign(
            probability=1.05 / OPTIONS["probability"].clip(0.05, 0.95), forecast_at=None, resolved_at=None
        )
        .dropna(axis="columns", how="all")
        .set_axis(["match", "bookmaker", "odds", "result", "selection"], axis=1),
        "--option selection --odds",
    ),
    "epochs": (pd.concat([PLAIN.assign(epoch=1), PLAIN.assign(epoch=2, probability=0.3)]), "--repeats mean"),
    "samples": (pd.concat([PLAIN.assign(run=1), PLAIN.assign(run=2, probability=0.3)]), "--repeats mean"),
}


@pytest.mark.parametrize(("table", "flags"), MENDED.values(), ids=MENDED)
def test_a_refusal_lists_the_columns_and_ends_with_a_command_that_works(table, flags):
    refused = command(f"pool '{saved(table, 'my table.csv')}' --out out --quick")
    assert refused.exit_code == 2
    assert all(repr(name) in refused.stderr for name in table.columns)
    advised = refused.stderr.splitlines()[-1]
    assert flags in advised
    assert "--missing" not in refused.stderr
    assert command(advised.removeprefix("crowdworth ")).exit_code == 0


def test_leading_zeros_and_other_scales_are_pointed_out():
    table = PLAIN.assign(
        forecaster=PLAIN["forecaster"].mask(PLAIN.index % 5 == 0, np.where(NUMBER % 2, "007", "7"))
    )
    assert "kept apart: 007, 7" in notes(read_panel(table))
    market = PLAIN["forecaster"] == "market"
    with pytest.raises(InputError, match="'market' may be on another scale"):
        read_panel(PLAIN.assign(probability=PLAIN["probability"] * np.where(market, 100, 1)))
    out_of_ten = PLAIN.assign(probability=PLAIN["probability"] * np.where(market, 10, 100))
    assert "another scale: market" in notes(read_panel(out_of_ten, percent=True))


def test_a_very_long_cell():
    assert_clean(read_panel(saved(LONG.assign(why=['"a",\n' * 40_000] + [""] * 319))))


@pytest.mark.parametrize("remark", ['"Unlikely" they said', '"Never closed'])
def test_a_quotation_mark_in_tab_separated_text(remark):
    Path("table.tsv").write_text(LONG.assign(why="?").to_csv(sep="\t", index=False).replace("?", remark, 3))
    assert_clean(read_panel("table.tsv"))


@pytest.mark.parametrize(
    "kind", [pa.time64("ns"), pa.timestamp("ns"), pa.timestamp("ns", "Asia/Tokyo"), pa.duration("ns")]
)
def test_an_unused_column_of_nanoseconds(kind):
    table = pa.table(LONG).append_column("took", pa.array(range(1, 321)).cast(kind))
    pq.write_table(table, "table.parquet")
    assert_clean(read_panel("table.parquet"))
    assert_clean(read_panel(table))


@pytest.mark.parametrize("state", ["hidden", "veryHidden"])
def test_a_hidden_sheet_is_read_only_by_name(state):
    with pd.ExcelWriter("book.xlsx") as writer:
        LONG.to_excel(writer, sheet_name="shown", index=False)
        LONG[:5].to_excel(writer, sheet_name="old", index=False)
        writer.book["old"].sheet_state = state
    assert_clean(read_panel("book.xlsx"))
    assert read_panel("book.xlsx", sheet="old").n_resolved == 1


def test_encodings_are_named_and_results_open_in_excel():
    table = LONG.replace({"market": "Zoë", "q61": "Été"})
    pooled = pool_crowd(saved(table, encoding="cp1252"), quick=True)
    assert "Read as windows-1252: table.csv." in pooled.notes
    for _ in range(2):
        write_results(pooled, "out")
    assert "Été" in Path("out/pooled.csv").read_text("utf-8")
    assert Path("out/forecasters.csv").read_bytes().startswith(b"\xef\xbb\xbfforecaster,")
    japanese = saved(LONG.replace("market", "市場"), encoding="shift-jis")
    assert "市場" in read_panel(japanese, encoding="shift-jis").forecasters
    with pytest.raises(InputError, match="--encoding"):
        read_panel(japanese, encoding="no-such")


def styled_to_the_last_column():
    book = openpyxl.Workbook()
    for line, row in enumerate([list(PLAIN), *PLAIN[:300].to_numpy().tolist() * 20], 1):
        book.active.append(row)
        book.active.cell(line, 16_384).number_format = "0%"
    book.save("small")


def one_long_name():
    names = pa.DictionaryArray.from_arrays(pa.array(np.zeros(90_000, np.int32)), ["q" * 100_000])
    pq.write_table(
        pa.table({"question": names, "a": np.full(90_000, 0.5), "outcome": np.ones(90_000)}), "small"
    )


def commas(line):
    Path("small").write_bytes(
        gzip.compress(b"question,outcome,a\n") + gzip.compress(line * (10**7 // len(line))) * 90
    )


@pytest.mark.skipif(sys.platform != "linux", reason="The peak is read from /proc.")
@pytest.mark.parametrize(
    ("write", "says"),
    [
        (styled_to_the_last_column, "60"),
        (one_long_name, "unpacks to more"),
        (lambda: commas(b","), "unpacks to more"),
        (lambda: commas(b"," * 999 + b"\n"), "unpacks to more"),
        (lambda: Path("small").write_bytes(gzip.compress(b"," * 39_000_000)), "characters in a line"),
    ],
)
def test_a_small_file_cannot_fill_the_memory(write, says):
    write()
    script = """import crowdworth
try: print(crowdworth.read_panel("small").n_resolved)
except crowdworth.InputError as error: print(error)
print(open("/proc/self/status").read())"""
    printed = subprocess.check_output([sys.executable, "-c", script], text=True)
    assert says in printed.splitlines()[0]
    assert int(re.search(r"VmHWM:\s*(\d+) kB", printed)[1]) < 1_000_000


BULK = {
    "plain": lambda text: text,
    "title, gaps and Windows line ends": lambda text: (
        "Title\n\n" + text.replace("\nq09", "\n\nq09")
    ).replace("\n", "\r\n"),
    "quoted": lambda text: text.replace("market", '"mar""ket, inc"').rstrip(),
    "spaced": lambda text: text.replace(",market", ', "market"'),
    "a break in a cell": lambda text: text.replace("q02", '"q\n02"'),
}


@pytest.mark.parametrize("change", BULK.values(), ids=BULK)
def test_a_large_file_is_read_just_as_a_small_one(change, monkeypatch):
    Path("table.csv").write_bytes(change(CLEAN.read_text()).encode())
    small = read_panel("table.csv")
    monkeypatch.setattr("crowdworth.tables.text._BULK", 0)
    pd.testing.assert_frame_equal(read_panel("table.csv").forecasts, small.forecasts)


def test_outcomes_in_another_order_are_not_joined_by_row_number():
    table = WIDE.rename(columns={"question": "PassengerId"})
    with pytest.raises(InputError, match="--question 'PassengerId'"):
        read_panel(saved(table.drop(columns="outcome")), outcomes=saved(table.iloc[::-1, :2], "y.csv"))


def test_a_gap_in_a_file_of_one_column_keeps_its_place():
    said = {"a": [0.1, None, 0.3, 0.4], "b": [0.1, 0.2, 0.3, None]}
    files = [saved(pd.DataFrame({"probability": values}), f"{name}.csv") for name, values in said.items()]
    assert read_panel(files, forecaster_from="file").plain_means.sort_index().tolist() == [0.1, 0.2, 0.3, 0.4]


def test_files_of_one_name_are_not_one_forecaster():
    files = [
        saved(rows.drop(columns="forecaster"), f"{name}/p.csv") for name, rows in LONG.groupby("forecaster")
    ]
    with pytest.raises(InputError, match="Use --forecaster-from folder"):
        read_panel(files, forecaster_from="file")


@pytest.mark.parametrize("wide", [False, True])
def test_a_label_that_looks_like_a_gap(wide):
    table, words = WIDE.round() if wide else PLAIN.round(), {0: "none", 1: "toxic"}
    labelled = table.astype(object).replace(words)
    assert_clean(read_panel(labelled, yes="toxic", no="none"), expected=PLAIN.round())


def test_a_stray_vote_is_blamed_and_not_the_label():
    votes = (2 * PLAIN["probability"].round() - 1).mask(PLAIN.index == 7, 0)
    with pytest.raises(InputError, match=r"line 9.*--missing=0"):
        read_panel(PLAIN.assign(probability=votes, outcome=2 * PLAIN["outcome"] - 1), yes="1", no="-1")


@pytest.mark.parametrize("zone", [None, "UTC"])
def test_a_date_names_one_question_in_any_format(zone):
    days = pd.Timestamp("2024-01-01") + pd.to_timedelta(NUMBER, "D")
    PLAIN.assign(question=days.dt.tz_localize(zone))[::2].to_parquet("a.parquet", index=False)
    assert read_panel(["a.parquet", saved(PLAIN.assign(question=days)[1::2])]).n_resolved == 60


def test_a_sample_that_omits_options_shares_out_the_rest():
    table = pd.DataFrame(
        {"question": "q", "forecaster": "m", "option": list("abca"), "probability": [0.9, 0.05, 0.05, 0.6]}
    )
    assert read_panel(table, repeats="mean").forecasts["probability"].tolist() == [0.75, 0.125, 0.125]


def test_labels_of_several_classes_are_votes():
    table = pd.DataFrame({"question": list("ppqq"), "forecaster": list("abab"), "answer": list("xyzx")})
    truth = pd.DataFrame({"question": list("pq"), "outcome": list("xz")})
    found = read_panel(table, outcomes=truth, columns={"option": "answer"})
    expected = read_panel(table.assign(probability=1).merge(truth), columns={"option": "answer"})
    pd.testing.assert_frame_equal(found.history()[0], expected.history()[0])


def test_a_blank_column_of_the_outcomes_holds_for_every_value():
    forecasts, truth = PLAIN.drop(columns="outcome").assign(horizon=1), TRUTH.assign(horizon=None)
    assert_clean(read_panel(forecasts, outcomes=truth, where={"horizon": 1}))
    assert (
        read_panel(forecasts, outcomes=truth, columns={"question": ["question", "horizon"]}).n_resolved == 60
    )


def test_new_questions_need_not_have_the_outcome_that_a_flag_names():
    options = {"columns": {"outcome": "target"}, "only": "market"}
    found = read_panel(PLAIN.drop(columns="outcome"), needs_outcomes=False, **options)
    assert found.n_open == 64
    assert read_panel(PLAIN, only="market").left_out.empty
