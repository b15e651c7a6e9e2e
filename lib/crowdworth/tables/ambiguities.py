"""Tables that could be read without an error, but as something that they are not."""

import pandas as pd

from crowdworth.tables.refusals import TableError, refuse
from crowdworth.tables.values import TOTALS, UNSAVED, as_text, looks_numeric


def refuse_unread_options(rows: pd.DataFrame, cells: pd.Series, name: str) -> None:
    """Under another name, a question's several options would pass for updates, or for duplicates."""
    rows = rows.assign(option=cells)[cells != ""]
    refuse(
        rows,
        rows["option"] != rows.groupby(["question", "forecaster"])["option"].transform("first"),
        lambda row: unread_options(f"{row['option']!r:.40} is its second {name!r}", name),
    )


def unread_options(sign: str, name: str) -> TableError:
    return TableError(
        f"{sign}. If these are the question's options, pass --option {name!r}; if not, --ignore {name!r}.",
        columns={"option": name},
    )


def refuse_unsaved(rows: pd.DataFrame) -> None:
    """A formula that was never worked out would pass for a gap, or for an open question."""
    unsaved = rows.select_dtypes("str").apply(lambda texts: texts.str.startswith(UNSAVED))
    rows = rows[unsaved.any(axis=1)]
    refuse(
        rows,
        ~rows["question"].str.lower().isin(TOTALS),
        lambda row: (
            f"there is {row[unsaved.loc[row.name].idxmax()]}. Open the workbook in Excel or LibreOffice and "
            "save it, which stores the values."
        ),
    )


def refuse_unnamed(header: list[str], chunk: pd.DataFrame, rows: pd.DataFrame) -> None:
    # The first column may be row numbers, as pandas and R write them.
    for at, name in enumerate(header[1:], 1):
        if not name:
            cause = f"column {at + 1} holds a number but has no name. Name its forecaster, or remove it."
            refuse(rows, looks_numeric(as_text(chunk.iloc[:, at])), cause)
