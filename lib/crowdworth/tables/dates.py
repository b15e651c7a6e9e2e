"""Dates and times, however they are spelled, as UTC."""

import warnings

import pandas as pd

from crowdworth.errors import InputError
from crowdworth.tables.refusals import TableError, refuse
from crowdworth.tables.values import BLANKS, by_value

COLUMNS = ["forecast_at", "resolved_at"]
_UTC = "datetime64[us, UTC]"
_DAY_AND_MONTH = r"^(\d{1,2})([-/.]) ?(\d{1,2})[-/.] ?(\d{4}|\d{2})\b,?"
_WITH_MONTH_NAME = r"(?i).*(\d{1,2}\D*[a-z]{3}\D*\d{2}|[a-z]{3}\D+\d{1,2}\D+\d{4}|\d{4}\D+\d{1,2}\D+\d).*"
# Digits alone: a spreadsheet's day number, or seconds or milliseconds since 1970.
_COUNTS = {r"[2-7]\d{4}([.,]\d+)?": (86_400, -25_569), r"\d{9,10}([.,]\d+)?": (1, 0), r"1\d{12}": (0.001, 0)}


def times(rows: pd.DataFrame, day_first: bool | None) -> pd.DataFrame:
    """Both time columns. A time without a zone is UTC, and a blank is NaT."""
    day_first = _day_first(rows) if day_first is None else day_first
    parsed = pd.DataFrame({name: _parse(rows[name], day_first) for name in COLUMNS})
    for name in COLUMNS:
        refuse(
            rows[parsed[name].isna()],
            ~rows[name][parsed[name].isna()].str.lower().isin(BLANKS),
            lambda row, name=name: (  # type: ignore[misc]
                f"{name} {row[name]!r:.40} is not a date that can be read. Write it like 2025-01-31 or "
                "2025-01-31T14:00+01:00."
            ),
        )
    return parsed


def duration(text: str) -> pd.Timedelta:
    """Such as 7d, 12h or 2 weeks. A bare number is days."""
    number = text.strip().lower().rstrip("abcdefghijklmnopqrstuvwxyz ")
    unit = text.strip().lower().removeprefix(number).strip() or "d"
    units = {"minutes": 60, "hours": 3_600, "days": 86_400, "weeks": 604_800}
    seconds = [size for name, size in units.items() if name.startswith(unit) and unit != "m"]
    if not seconds or not number.replace(".", "", 1).isdecimal() or float(number) * seconds[0] > 5e9:
        raise InputError(f"--lead: {text!r} is not a length of time. Write it like 7d, 12h, 30min or 2w.")
    return pd.Timedelta(seconds=float(number) * seconds[0])


def _day_first(rows: pd.DataFrame) -> bool:
    """The order that the dates themselves prove. One file has one order."""
    texts = pd.concat([rows[name][rows[name].str.match(_DAY_AND_MONTH)] for name in COLUMNS])
    texts = texts.drop_duplicates(ignore_index=True)
    parts = texts.str.extract(_DAY_AND_MONTH)
    first, second = parts[0].astype(int), parts[2].astype(int)
    days, months = (first > 12) & (first <= 31), (second > 12) & (second <= 31)
    short = parts[parts[3].str.len() == 2]
    # Days vary more than years do, so a steady first number and a changing last one suggest a year first.
    if 0 < 2 * short[0].nunique() < short[3].nunique() and not months.any() and first.min() > 12:
        doubtful, why = texts[short.index], "could have the year first. Write years with four digits"
    elif days.any() and months.any():
        doubtful, why = (
            texts[months],
            f"puts the month first, but {texts[days].iloc[0]!r} puts the day first. Use one order",
        )
    elif days.any() or months.any() or (parts[1] == ".").all():
        return not months.any()
    else:
        doubtful, why = (
            texts[first != second],
            "could have the day or the month first. Pass --day-first or --month-first",
        )
    wrong = rows[COLUMNS].isin(doubtful.tolist()[:1]).any(axis=1)
    fix = {"day_first": first.nunique() >= second.nunique()} if "--day-first" in why else {}
    refuse(rows, wrong, TableError(f"the date {doubtful.iloc[0]!r} {why}.", **fix))
    return True


def _replaced(texts: pd.Series, start: str, by: str) -> pd.Series:
    """pandas may replace in Python, text by text, so it is given only those that match."""
    matching = texts.str.match(start)
    return (
        texts.mask(matching, texts[matching].str.replace(start, by, regex=True)) if matching.any() else texts
    )


def _parse(texts: pd.Series, day_first: bool) -> pd.Series:
    # Machines write millions of distinct times, nearly always in this form.
    is_iso = texts.str.fullmatch(r"\d{4}-\d\d-\d\d([ T][\d:.+Z-]+)?")
    parsed = pd.to_datetime(
        texts.where(is_iso), format="ISO8601", utc=True, errors="coerce", cache=False
    ).astype(_UTC)
    parsed[~is_iso] = by_value(texts[~is_iso], lambda each: _parse_spellings(each, day_first))
    return parsed


def _parse_spellings(texts: pd.Series, day_first: bool) -> pd.Series:
    day, month = (r"\1", r"\3") if day_first else (r"\3", r"\1")
    for century, years in (("19", r"[7-9]\d"), ("20", r"\d{2}")):
        short = rf"^(\d{{1,2}}[-/.] ?\d{{1,2}}[-/.] ?)({years}(\s|,|$))"
        texts = _replaced(texts, short, rf"\g<1>{century}\2")
    texts = _replaced(texts, _DAY_AND_MONTH, rf"\4-{month}-{day}")
    # dateutil would take GMT+1 to mean an hour behind, as POSIX does and people do not.
    texts = _replaced(texts, r"^(.*?)\s*(?:UTC|GMT)([-+]\d)", r"\1\2")
    texts = texts.str.replace(r" (UTC|GMT)$", "", regex=True)
    whole = texts.str.match(r"\d{4}[-/.]\d{1,2}[-/.]\d|\d{8}(T|$)")
    parsed = pd.to_datetime(texts.where(whole), format="ISO8601", utc=True, errors="coerce").astype(_UTC)
    for pattern, (seconds, origin) in _COUNTS.items():
        counts = texts[texts.str.fullmatch(pattern)].str.replace(",", ".").astype(float)
        parsed[counts.index] = pd.to_datetime(
            ((counts + origin) * seconds).round(), unit="s", utc=True
        ).astype(_UTC)
    # Year, month and day must all be there, or the parser would fill in today's. A year comes before its
    # month.
    rest = texts[parsed.isna()]
    rest = rest[rest.str.fullmatch(_WITH_MONTH_NAME) & ~rest.str.match(r"\d{4}\D(1[3-9]|[2-9]\d)\D")]
    with warnings.catch_warnings(action="error"):
        parsed[rest.index] = pd.to_datetime(rest, format="mixed", utc=True, errors="coerce").astype(_UTC)
    return parsed
