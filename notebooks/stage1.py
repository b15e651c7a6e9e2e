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

# %% [markdown] tags=["rests-on:stage1"]
# # Stage 1: learning one discount
#
# The exact correction needs the overlap, which nobody is told. Can resolved questions stand in for it?
#
# *As shipped, this chapter repeats the study's first experiment, which was frozen before its results were
# seen.*
#
# The first five parameters set the crowd that we fit by hand. `config` names the experiment's file in
# `configs/`: edit that file, or set `seed` to a whole number, to run an experiment of your own.

# %% tags=["parameters"]
forecasters = 10
overlap = 0.5
strength = 0.5
questions = 400
lesson_seed = 1
config = "production-primary-v1.yml"
seed = None

# %% tags=["remove-cell"]
import matplotlib.pyplot as plt

from crowdworth.book.glue import glue_figure, glue_table, glue_values, show
from crowdworth.book.phases import glue_contrast, glue_design, run_phases
from crowdworth.book.study_tables import gate_table, glue_appendix, score_table
from crowdworth.figures.calibration import calibration
from crowdworth.figures.repetitions import losses_by_repetition
from crowdworth.figures.style import MUTED, use_style
from crowdworth.pools.catalogue import COLOURS

use_style()

# %%
import numpy as np
from scipy.special import expit

from crowdworth import Crowd, ScalarDiscount

# %% [markdown]
# ## One fit by hand
#
# Take a record of resolved questions from [the crowd that we built](model.ipynb). The learner predicts
# $\operatorname{logistic}(\beta\sum_i\ell_i)$, and must choose the discount $\beta$ from forecasts and
# outcomes alone. All that matters about a question is how far its sum pointed toward what happened.

# %%
crowd = Crowd((forecasters,), overlap, strength)
train, outcomes = crowd.simulate(lesson_seed, questions)
toward_truth = train.sum(axis=1) * (2 * outcomes - 1)


def loss(beta):
    return np.logaddexp(0, -beta * toward_truth).mean()


# %% [markdown]
# The loss is convex in $\beta$, so its slope changes sign at most once. Halve the interval from 0 to 1 again
# and again, always keeping the half that holds the change.

# %%
low, high = 0.0, 1.0
for _ in range(80):
    beta = (low + high) / 2
    slope = -np.mean(toward_truth * expit(-beta * toward_truth))
    low, high = (beta, high) if slope < 0 else (low, beta)

exact = crowd.weights.mean()
print(f"learned discount {beta:.4f}, exact {exact:.4f}")

# %% [markdown]
# At $\beta = 0$ the pool always says 50%, and at $\beta = 1$ it is the plain sum. A smooth curve is flat
# at its lowest point, so missing that point by a little costs almost nothing.

# %% tags=["remove-input"]
betas = np.linspace(0, 1, 201)
plt.plot(betas, [loss(each) for each in betas], color=COLOURS["scalar"])
plt.plot(beta, loss(beta), "o", markersize=8, color=COLOURS["scalar"], label="Learned")
plt.axvline(exact, linestyle=":", color=MUTED, label="Exact")
plt.gca().set(xlabel="Discount β", ylabel="Log loss on the record")
plt.legend()
show(alt="Log loss against the discount, with the learned and the exact discount marked.")

# %% [markdown]
# That is all there is to `fit_discount` in the study's library, and to `ScalarDiscount`, which wraps it.

# %%
pool = ScalarDiscount(log_odds=True).fit(train, outcomes)
assert np.isclose(pool.multiplier_, beta)

# %% [markdown]
# ## Every repetition
#
# One fit may be lucky, so the experiment starts over many times, with new training and test questions. The
# *oracle* is the exact posterior, and a method's *regret* is its log loss minus the oracle's.

# %% tags=["remove-input"]
results = run_phases(config, seed=seed, part="stage1")
cell = results.cells[0]
print(cell.crowd)
print(f"{cell.config.repetitions} repetitions: {cell.config.train} to train on, {cell.config.test} to test")

# %% tags=["remove-input"]
glue_table("stage1_scores", score_table(cell))
glue_figure(
    "stage1_repetitions",
    losses_by_repetition(cell),
    alt="Test log loss in each repetition for the plain sum, the mean, the learned discount and the oracle.",
)

# %% [markdown]
# Within a repetition the methods face the same test questions, and so share their luck. The comparison
# therefore takes differences within a repetition first, and then resamples whole repetitions. An interval
# made that way includes the luck of the training set.

# %% tags=["remove-input"]
glue_table("stage1_gates", gate_table(cell, digits=5))

# %% [markdown]
# The study compares the discount with the mean and with the sum, but names no rule for passing. Asking that
# both intervals end below zero is our reading.
#
# ## Too bold, or too timid?
#
# Sort the test questions by what a pool said, and count how often the event happened. A calibrated pool
# follows the diagonal. A curve flatter than the diagonal is overconfident, and a steeper one is timid.

# %% tags=["remove-input"]
rows = cell.rows(split="test")
glue_figure(
    "stage1_calibration",
    calibration({m: rows[m] for m in ("independent", "arithmetic_mean", "scalar")}, rows["outcome"]),
    alt="Observed frequency against stated probability for the plain sum, the mean and the learned discount.",
)

# %% tags=["remove-cell"]
glue_design("cell", cell)
glue_contrast("versus_mean", cell, "scalar", "arithmetic_mean")
glue_contrast("versus_sum", cell, "scalar", "independent")
glue_values(
    beta=cell.diagnostics["beta"],
    exact_beta=cell.crowd.weights.mean(),
    wins=(cell.differences("scalar", "arithmetic_mean") < 0).sum(),
)
glue_appendix("stage1", results)

# %% [markdown]
# ## Exercises
#
# **1.** Averaging log odds is a discount too. Which one, and at what overlap is it right?

# %% tags=["solution"]
# It is 1 / n, which is right only at overlap 1. Averaging treats the whole crowd as one forecaster,
# and so is timid whenever its members know anything of their own.
for rho in (0, 0.5, 0.9, 1):
    print(f"overlap {rho:3}: the exact discount for ten is {Crowd((10,), rho).weights[0]:.3f}, against 0.100")

# %% [markdown]
# **2.** Fit on only ten questions at a time. What can go wrong?

# %% tags=["solution"]
# The discount rests on very little. If the sum happens to be on the right side of all ten, the loss falls
# all the way to 1, and the learner becomes the plain sum. Only the upper bound stops it going further.
fitted = [ScalarDiscount(log_odds=True).fit(*crowd.simulate(each, 10)).multiplier_ for each in range(40)]
print(f"from {min(fitted):.2f} to {max(fitted):.2f}; {fitted.count(1)} of {len(fitted)} fits end at 1")
