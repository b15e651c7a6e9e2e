"""The scorecard in the book's words instead of the ledger's."""

import re
from fnmatch import fnmatch

import pandas as pd

from crowdworth.book.glue import glue_table
from crowdworth.book.markdown import MINUS
from crowdworth.pools.catalogue import LABELS
from crowdworth.runs.results import Results, partition_label
from crowdworth.runs.scorecard import AGREES

_WORDS = {name: label.lower() for name, label in LABELS.items()} | {
    "summed logits": "plain sum",
    "independent pool": "plain sum",
    "brier": "Brier score",
    "lower": "lower end",
    "upper": "upper end",
    "alpha": "multiplier α",
}


def agreement(card: pd.DataFrame) -> str:
    """A sentence on a scorecard that has no disagreement."""
    total, agreeing = len(card), (card["verdict"] == AGREES).sum()
    if agreeing == total:
        return f"All {total} of the study's printed values agree with ours to the last digit."
    return (
        f"Of the study's {total} printed values, {total - agreeing} were not compared, because this copy "
        f"changes the settings behind them. The other {agreeing} agree with ours to the last digit."
    )


def glue_scorecard(key: str, card: pd.DataFrame, results: Results, phases: str) -> None:
    """Show a table for each cell of the phases that match."""
    titles = {
        (cell.config.phase, cell.condition): (
            f"Crowd {partition_label(cell.crowd.partition)}, overlap {cell.crowd.overlap:g}, "
            f"{cell.config.train:,} questions"
        )
        for cell in results.cells
        if cell.phase.published
    }
    chosen = card[[fnmatch(phase, phases) for phase in card["phase"]]]
    for at, ((phase, condition), rows) in enumerate(chosen.groupby(["phase", "condition"], sort=False)):
        otherwise = "A cell whose settings were changed" if condition else "In all" if phase else "Example"
        table = {
            titles.get((phase, condition), otherwise): rows["quantity"].map(_in_words),
            "Published": rows["published"].str.replace("-", MINUS),
            "Ours": rows["ours"].str.replace("-", MINUS),
            "Verdict": rows["verdict"],
        }
        glue_table(f"scorecard_{key}_{at}", pd.DataFrame(table))


def _in_words(quantity: str) -> str:
    names = "|".join(sorted(_WORDS, key=len, reverse=True))
    text = re.sub(rf"\b({names})\b", lambda name: _WORDS[name[0]], quantity).replace(" - ", f" {MINUS} ")
    return text[0].upper() + text[1:]
