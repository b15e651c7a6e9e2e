"""Each forecaster's place in a fitted crowd, and how their errors go together."""

import numpy as np
import pandas as pd
from scipy.special import logit

from crowdworth.panels.panel import Panel
from crowdworth.panels.sampling import most_active
from crowdworth.pools.base import CLIP
from crowdworth.pools.crowd import CrowdPool
from crowdworth.scoring import log_loss

MAPPED_FORECASTERS = 200
DIGITS = 6


def forecaster_table(pool: CrowdPool, panel: Panel, stability: pd.Series) -> pd.DataFrame:
    rows = panel.forecasts.join(panel.questions["outcome"], on="question")
    losses = log_loss(logit(rows["probability"].clip(CLIP, 1 - CLIP)), rows["outcome"])
    records = (
        rows.assign(loss=losses).groupby("forecaster", sort=False)["loss"].agg(["size", "count", "mean"])
    )
    table = pd.DataFrame(
        {
            "forecaster": panel.forecasters,
            "group": pool.groups_,
            "group_size": np.bincount(pool.groups_)[pool.groups_],
            "stability": stability.reindex(panel.forecasters).mask(pool.newcomers_).to_numpy().round(3),
            "weight": pool.weights_.round(DIGITS),
            "resolved": records["count"].to_numpy(),
            "open": (records["size"] - records["count"]).to_numpy(),
            "log_loss": records["mean"].to_numpy().round(DIGITS),
        }
    )
    original = table["forecaster"].groupby(pool.voices_).transform("min")
    copies = ("copy of " + original).where(original != table["forecaster"], "")
    table["note"] = copies.mask(pool.guessers_, "no evident skill").mask(pool.newcomers_, "no history")
    table["first"] = table.groupby("group")["forecaster"].transform("min")
    table = table.sort_values(
        ["group_size", "first", "forecaster"], ascending=[False, True, True], ignore_index=True
    )
    return table.assign(group=pd.factorize(table["group"])[0] + 1).drop(columns="first")


def error_correlations(pool: CrowdPool, panel: Panel, forecasters: pd.DataFrame) -> pd.DataFrame:
    """Those that chose the groups, among the most active forecasters and in the order of `forecasters`."""
    history = panel.only(panel.forecasts["question"].isin(panel.resolved.index))
    names = forecasters["forecaster"]
    names = list(names[names.isin(most_active(history, MAPPED_FORECASTERS))])
    correlations = pool.error_correlations(*panel.history(), among=panel.forecasters.get_indexer(names))
    return pd.DataFrame(correlations, names, names)
