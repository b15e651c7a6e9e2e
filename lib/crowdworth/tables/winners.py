"""Which options each question offers, and which of them won."""

from collections.abc import Callable

import numpy as np
import pandas as pd
from scipy.sparse import csr_array
from scipy.sparse.csgraph import connected_components

from crowdworth.tables import values
from crowdworth.tables.refusals import RepeatedError, refuse
from crowdworth.tables.settings import ReadingOptions

_OPPOSITES = {"no": "yes", "n": "y", "false": "true", "f": "t"}


def option_names(texts: pd.DataFrame) -> pd.Series:
    """Empty on a yes-or-no question. Beside other options, a word such as "None" is one too."""
    named = ~values.by_value(texts["option"], lambda names: names.str.lower().isin(values.BLANKS))
    return texts["option"].where(texts["question"].isin(texts["question"][named].unique()), "")


def options_offered(texts: pd.DataFrame, options: ReadingOptions) -> pd.DataFrame:
    """A row for each `question` and `option`, with its `outcome` and whether it was `added`."""
    named = texts[texts["option"] != ""]
    offered = named[["question", "option"]].drop_duplicates().assign(added=False)
    # Where most name a single option, the rows show what got a vote and not what was on offer.
    answers = named.drop_duplicates(["question", "forecaster", "option"]).groupby("question")["forecaster"]
    voted = (answers.size() < 1.5 * answers.nunique()) & (answers.min() != "")
    ballots = voted.index[voted]
    shared = _shared_options(offered[offered["question"].isin(ballots)])
    offered = pd.concat([offered, shared]).drop_duplicates(["question", "option"], ignore_index=True)
    stated = texts[texts["question"].isin(voted.index)].drop_duplicates(["question", "option", "outcome"])
    return offered.assign(outcome=_outcomes(_verdicts(stated, offered, options), offered, ballots))


def _shared_options(ballots: pd.DataFrame) -> pd.DataFrame:
    """Questions that draw on one short list, as labels do, each offer all of it."""
    if ballots.empty:
        return ballots
    question, option = (pd.factorize(ballots[name])[0] for name in ("question", "option"))
    voted = csr_array((np.ones(len(ballots)), (question, option)))
    ballots = ballots.assign(family=connected_components(voted.T @ voted)[1][option])
    widest = pd.Series(np.bincount(question)[question], ballots.index).groupby(ballots["family"]).max()
    short = ballots[ballots["family"].map(2 * widest > ballots.groupby("family")["option"].nunique())]
    questions, names = (short[["family", name]].drop_duplicates() for name in ("question", "option"))
    return questions.merge(names).drop(columns="family").assign(added=True)


def _verdicts(stated: pd.DataFrame, offered: pd.DataFrame, options: ReadingOptions) -> pd.DataFrame:
    """The rows that have an outcome, with the `winner` that each names, or else its `mark`."""
    marks, numeric = values.meanings(stated["outcome"], options), values.looks_numeric(stated["outcome"])
    by_question = marks.where(marks.isin([0, 1])).groupby(stated["question"])
    # A 0 or 1 may be an option's name. It is not if any question has both, or only winners have a 1.
    varies = by_question.transform("nunique") > 1
    lone_ones = (marks[numeric] == 1).all() and (by_question.transform("count")[numeric] == 1).all()
    marked = varies | (numeric & (varies.any() or lone_ones) & ~np.isinf(marks[numeric]).any())
    exact, alike, akin = (_matching(stated, offered, form) for form in (pd.Series.copy, _folded, _kind))
    is_name = np.isinf(marks) | (akin.notna() & ~marked)
    winner = exact.fillna(alike).fillna(stated["outcome"]).where(is_name, stated["option"].where(marks == 1))
    return stated.assign(winner=winner, mark=marks.mask(is_name))[is_name | marks.notna()]


def _matching(
    stated: pd.DataFrame, offered: pd.DataFrame, form: Callable[[pd.Series], pd.Series]
) -> pd.Series:
    """For each row, the option of its question that has the same form as its outcome."""
    names = offered.groupby([offered["question"], form(offered["option"])])["option"].first()
    return names.reindex([stated["question"], form(stated["outcome"])]).set_axis(stated.index)


def _folded(names: pd.Series) -> pd.Series:
    return names.str.lower().str.removesuffix(".0")


def _kind(names: pd.Series) -> pd.Series:
    """Where "Yes" is an option, "No" names one too, listed or not; and likewise with numbers."""
    return names.str.lower().replace(_OPPOSITES).mask(values.looks_numeric(names), "0")


def _outcomes(verdicts: pd.DataFrame, offered: pd.DataFrame, ballots: pd.Index) -> pd.Series:
    """For each option: 1, 0, `ANNULLED`, `UNLISTED`, or NaN while its question is open."""
    asked, question = verdicts["question"], offered["question"]
    winners = verdicts.groupby("question")["winner"].first()
    winner = asked.map(winners)
    refuse(
        verdicts,
        (verdicts["winner"].notna() & (verdicts["winner"] != winner))
        | ((verdicts["mark"] == 0) & (verdicts["option"] == winner))
        | ((verdicts["mark"] == values.ANNULLED) & winner.notna()),
        lambda row: RepeatedError(
            f"its outcome is {row['outcome']!r:.40} here, but another row says that "
            f"{winners[row['question']]!r:.40} won. Exactly one option wins. If several can, make each a "
            "question of its own."
        ),
    )
    annulled, several = asked[verdicts["mark"] == values.ANNULLED], question[question.duplicated()]
    refuse(
        verdicts,
        winner.isna() & asked.isin(several) & ~asked.isin(ballots) & ~asked.isin(annulled),
        "no option won. Mark the winner with 1, on a row with no forecast if nobody listed it; or leave "
        "every outcome empty while the question is open.",
    )
    # If all who voted were wrong and one option is left, it won.
    left = offered["added"] & (offered["added"].groupby(question).transform("sum") == 1)
    won = (offered["option"] == question.map(winners)) | (left & question.map(winners).isna())
    unlisted = question.isin(asked) & question.isin(several) & ~won.groupby(question).transform("any")
    unlisted &= ~question.isin(annulled)
    if 2 * question[unlisted].nunique() > asked.nunique():
        cause = "its outcome names none of its options, as on most questions. Spell the two alike."
        refuse(verdicts, asked.isin(question[unlisted]), cause)
    outcomes = won.astype(float).where(question.isin(asked)).mask(unlisted, values.UNLISTED)
    return outcomes.mask(question.isin(annulled), values.ANNULLED)
