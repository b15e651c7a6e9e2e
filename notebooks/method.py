# ---
# jupyter:
#   jupytext:
#     cell_metadata_filter: tags,-all
#     formats: ipynb,py:percent
#     notebook_metadata_filter: -jupytext.text_representation
#   kernelspec:
#     display_name: Python 3
#     language: python
#     name: python3
# ---

# %% [markdown] tags=["rests-on:pools"]
# # Ask your own question
#
# *This chapter is ours, not the study's.*
#
# A new experiment takes one call. Describe some crowds, name some pools, and `compare` scores each pool on
# each crowd against the best that anyone could do. We ask two questions that the study did not: how long a
# record does a lopsided crowd need, and is a pool of our own any good?

# %% tags=["parameters"]
train = [25, 50, 100, 200, 400]
repetitions = 30
seed = 0
worlds = ["The study's world", "Gaps", "A shared layer", "No disjoint groups"]
pools = {}

# %% tags=["remove-cell"]
from crowdworth.book.glue import glue_figure, glue_run_status, glue_table
from crowdworth.book.own_pools import load_pools

as_written = (train, repetitions, seed, pools) == ([25, 50, 100, 200, 400], 30, 0, {})
as_written &= worlds == ["The study's world", "Gaps", "A shared layer", "No disjoint groups"]
glue_run_status(as_written, "The settings of this chapter's experiments were changed.", "own-questions")

# %%
import numpy as np
import pandas as pd

from crowdworth import Crowd, MeanPool, Pool, SourceGroups, broken_worlds, compare, plot_comparison

# %% [markdown]
# ## How many questions do I need?
#
# Twenty forecasters share a little, and two pairs share a lot. In one version of this crowd everyone is as
# good as everyone else, as in the study. In the other, the pairs know much more than the twenty. We set
# the study's learner against the plain mean.

# %%
crowds = {
    "Equally good": Crowd((20, 2, 2), overlap=(0.3, 0.8, 0.8), strength=0.5),
    "The pairs know more": Crowd((20, 2, 2), overlap=(0.3, 0.8, 0.8), strength=(0.3, 0.8, 0.8)),
}
table = compare(crowds, [SourceGroups(), MeanPool()], train, repetitions, seed, progress=False)
figure = plot_comparison(table)

# %% tags=["remove-input"]
glue_figure("own_crowds", figure, alt="Regret against the length of the record, for each crowd and pool.")

# %% [markdown]
# The table has a row for each crowd, pool and length of record. *Regret* is a pool's log loss less that of
# the exact posterior, and `groups_found` is the share of fits that found the groups exactly.

# %% tags=["remove-input"]
glue_table("own_table", table, digits={"loss": 3, "regret": 4, "lower": 4, "upper": 4, "groups_found": 2})


# %% [markdown] tags=["published-only:own-questions", "published-only:pools"]
# *With the book's settings, we found this:*
#
# **About 200.** The groups are seldom found before then, because an overlap of 0.3 stays under the threshold.
# From there on they nearly always are, and the regret falls tenfold or more from its peak. What remains comes
# from fitting one overlap to groups that differ. Even 25 questions beat the mean, in both crowds.

# %% [markdown]
# ## Is my own pool any good?
#
# A `Pool` needs two methods. Both get log odds, with a row for each question and NaN for gaps. `_learn` also
# gets the outcomes, and `_pool` returns a log odds for each row.
#
# Our idea is to skip the groups. Divide each forecast by the sum of its correlations with everyone's, its own
# included. In the study's world that sum is $1+(k-1)\rho$, which is just the oracle's divisor.


# %%
class RowSums(Pool):
    def _learn(self, forecasts, outcomes, events):
        signed = forecasts * (2 * outcomes[:, None] - 1)
        correlations = pd.DataFrame(signed).corr().fillna(0).to_numpy()
        self.weights_ = 1 / correlations.sum(axis=1).clip(min=1)

    def _pool(self, forecasts):
        return np.nan_to_num(forecasts) @ self.weights_


mine = {"Row sums": RowSums()}

# %% tags=["remove-cell"]
mine |= load_pools(pools)

# %% [markdown]
# To see where it breaks, try it in some of the worlds of [When the assumptions fail](assumptions.ipynb).

# %%
chosen = [broken_worlds()[title] for title in worlds]
table = compare(chosen, mine | {"Learned groups": SourceGroups()}, train, repetitions, seed, progress=False)
figure = plot_comparison(table)

# %% tags=["remove-input"]
glue_figure("own_pool", figure, alt="Regret against the length of the record, for each pool in each world.")

# %% [markdown] tags=["published-only:own-questions"]
# *With the book's settings, we found this:*
#
# **Row sums beat the learned groups wherever there are no clean groups to find,** and at 25 questions
# everywhere, since they have no threshold to clear. In the study's world they lose from 50 questions on: a
# threshold discards the chance correlations between strangers, and a sum keeps them. With gaps they hardly
# improve, because they go on discounting a forecaster for colleagues who did not answer.

# %% [markdown]
# Nothing here was frozen. If you adjust a pool after seeing its results, test it again with another `seed`.
# To score it on a real table, pass it to `crowdworth.backtest` as `methods={"Row sums": RowSums()}`.
#
# To have the book draw a pool without touching this notebook, save its class in a file under `configs/`, and
# name it in `configs/notebooks/method.yml`. A class from an installed package is `module:Class`.
#
# ```yaml
# pools:
#   My method: mine.py:MyPool
# ```
