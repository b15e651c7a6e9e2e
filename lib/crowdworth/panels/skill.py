"""Who is good, judged only against those who answered the same questions."""

import numpy as np
import pandas as pd
from scipy.sparse import csr_array, diags_array
from scipy.sparse.linalg import LinearOperator, cg
from scipy.special import ndtri, softmax

from crowdworth.panels.intervals import LEVEL

COLUMNS = ["skill", "skill_lower", "skill_upper"]
# The crowd's usual noise counts as this many questions in the estimate of anyone's own.
_PRIOR_QUESTIONS = 12


def skills(answers: pd.DataFrame) -> pd.DataFrame:
    """Nats a question below a typical forecaster's log loss.

    Each answer has a `forecaster`, a `question`, an `event` and a `loss`. The loss is the question's
    difficulty less the forecaster's skill, plus noise.
    """
    answers = answers[answers["question"].duplicated(keep=False)]
    if answers["event"].nunique() < 2:
        return pd.DataFrame(columns=COLUMNS, dtype=float)
    (who, names), question = pd.factorize(answers["forecaster"]), pd.factorize(answers["question"])[0]
    company = np.bincount(question)

    def within_question(values: np.ndarray) -> np.ndarray:
        return values - (np.bincount(question, values) / company)[question]

    # An answer beside only one other is half a comparison.
    record, gains = np.bincount(who, 1 - 1 / company[question]), -within_question(answers["loss"].to_numpy())
    # The small ridge anchors crowds that never meet.
    normal = LinearOperator(
        (len(names),) * 2, lambda s: np.bincount(who, within_question(s[who])) + 0.01 * s, dtype=float
    )
    measured = cg(normal, np.bincount(who, gains), rtol=1e-10, M=diags_array(1 / record))[0]

    residuals = gains - within_question(measured[who])
    by_event = csr_array((residuals, (who, pd.factorize(answers["event"])[0])))
    squares, events = by_event.power(2).sum(axis=1), np.diff(by_event.indptr)
    kept = record * (1 - 1 / events)
    usual = max(squares.sum() / max(kept.sum(), 1e-9), 1e-12)
    own_share = (events - 1) / (events - 1 + _PRIOR_QUESTIONS)
    noise = (own_share * squares / kept.clip(min=1e-9) + (1 - own_share) * usual) / record
    # Shrinking each by their own noise would excuse those whose rare blunders are the worst.
    skill, error = _shrunk(measured, usual / record, noise)
    reach = ndtri((1 + LEVEL) / 2) * error
    return pd.DataFrame(dict(zip(COLUMNS, (skill, skill - reach, skill + reach), strict=True)), names)


def _shrunk(measured: np.ndarray, noise: np.ndarray, own_noise: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Posterior means, if skills are normal with an uncertain spread; and their errors, given `own_noise`."""
    spreads = np.geomspace(0.002, 2, 40)[:, None]
    variances = spreads**2 + noise
    centres = np.average(np.broadcast_to(measured, variances.shape), 1, 1 / variances, keepdims=True)
    fits = -((measured - centres) ** 2 / variances + np.log(variances)).sum(axis=1) / 2
    # The prior is flat on the spread, and this grid is even in its logarithm.
    chances = softmax(fits + np.log(spreads[:, 0]) - np.log((1 / variances).sum(axis=1)) / 2)
    kept = spreads**2 / variances
    means = kept * (measured - centres)
    skill = chances @ means
    return skill, np.sqrt(
        chances @ (kept**2 * own_noise + (1 - kept) ** 2 * spreads**2 + (means - skill) ** 2)
    )
