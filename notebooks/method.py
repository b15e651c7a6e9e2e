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

# %% [markdown] tags=["rests-on:stage3", "rests-on:stage4", "rests-on:pools"]
# # Your own method
#
# *This chapter is ours, not the study's.*
#
# You have an idea for a pool. How would it have done in the study, and where does it break? Write it as a
# class, and it meets the very questions that the other methods met.
#
# `pools` adds classes from files of your own, as the last section shows. The other parameters name the two
# experiments in `configs/`, and say how much of the second to run.

# %% tags=["parameters"]
pools = {}
study_config = "source-inference-primary-v1.yml"
worlds_config = "stage4/assumptions-v3.yml"
history = 400
repetitions = 3

# %%
import numpy as np

from crowdworth import Pool

# %% tags=["remove-cell"]
from crowdworth.book.glue import glue_run_status, glue_table
from crowdworth.book.phases import run_phases
from crowdworth.robustness.challengers import in_the_study, in_the_worlds, load_pools
from crowdworth.robustness.frozen import Stage4
from crowdworth.shipped import CONFIGS

as_written = (pools, history, repetitions) == ({}, 400, 3)
glue_run_status(as_written, "The comparison of your own method was changed.", "own-method")


# %% [markdown]
# ## Write it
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
        correlations = np.ma.corrcoef(np.ma.masked_invalid(signed).T).filled(0)
        self.weights_ = 1 / correlations.sum(axis=1).clip(min=1)

    def _pool(self, forecasts):
        return np.nan_to_num(forecasts) @ self.weights_


mine = {"Row sums": RowSums()} | load_pools(pools)

# %% [markdown]
# ## In the study
#
# It is fitted afresh in each of stage 3's repetitions. The last three columns compare each method's log loss
# with the learned groups', by the study's paired bootstrap. A negative difference is a win.

# %%
cell = run_phases(study_config).cells[0]
in_study = in_the_study(mine, cell)

# %% tags=["remove-input"]
headings = ["Method", "Log loss", "Regret", "Difference", f"{cell.config.level:.1%} interval: from", "to"]
glue_table("method_in_the_study", in_study.set_axis(headings, axis=1))

# %% [markdown] tags=["published-only:stage3", "published-only:own-method"]
# It closes most of the discount's gap, but is behind the learned groups. The loner's nine correlations are
# pure noise, which the threshold throws away and a row sum keeps.

# %% [markdown]
# ## In the broken worlds
#
# These are the worlds of [When the assumptions fail](assumptions.ipynb). The table has regrets in thousandths
# of a nat. A few repetitions give only a first look; raise `repetitions` before you believe a small gap.

# %%
plan = Stage4.load(CONFIGS / worlds_config).config
regrets = in_the_worlds(mine, plan, train=history, repetitions=repetitions)

# %% tags=["remove-input"]
glue_table("method_in_the_worlds", (1000 * regrets).reset_index(names="World"), digits=1)

# %% [markdown]
# Nothing here was frozen. If you adjust a method after seeing these tables, test it again on other seeds.
#
# ## From a config
#
# To have the book include a method without touching this notebook, save its class in a file under
# `configs/`, and name it in `configs/notebooks/method.yml`:
#
# ```yaml
# pools:
#   My method: mine.py:MyPool
# ```
#
# A class from an installed package is `module:Class`. The next `make book` adds it to both tables. To score
# it on a real table, pass it to `crowdworth.backtest` as `methods={"My method": MyPool()}`.
