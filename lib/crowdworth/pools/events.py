"""Events: sets of related questions, which are held out, resampled and counted together."""

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike


def event_numbers(events: ArrayLike | None, questions: int) -> np.ndarray:
    """Each question's event, numbered in order of appearance. A question with no label is an event alone."""
    if events is None:
        return np.arange(questions)
    labelled = pd.factorize(np.asarray(events, dtype=object).ravel())[0]
    return pd.factorize(np.where(labelled < 0, -1 - np.arange(questions), labelled))[0]
