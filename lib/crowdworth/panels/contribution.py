"""How much worse the pool does without each forecaster."""

import numpy as np
import pandas as pd

from crowdworth.panels.folds import Folds
from crowdworth.panels.intervals import clustered_intervals

# Each absence means pooling that forecaster's questions again. This many forecasts take a few seconds.
MOST_POOLED_AGAIN = 30_000_000
COLUMNS = ["contribution", "contribution_lower", "contribution_upper"]


def contributions(folds: Folds, weights: pd.Series) -> pd.DataFrame:
    """By forecaster, the rise in mean held-out log loss. In a vast crowd, the lightest are left out."""
    names, table = folds.panel.forecasters, folds.panel.sparse(folds.tested.index)
    work = table.present.T @ table.answered
    heaviest = np.lexsort([names.to_numpy(str), -(weights[names].abs() * table.answers).round(9)])
    chosen = heaviest[(work[heaviest].cumsum() <= MOST_POOLED_AGAIN) & (work[heaviest] > 0)]
    without = np.arange(len(names)) != chosen[:, None]
    losses, units = folds.losses(folds.among([without] * len(folds.each)))
    rises = clustered_intervals(losses[:, 1:] - losses[:, :1], units)
    return pd.DataFrame(dict(zip(COLUMNS, rises, strict=True)), names[chosen])
