# ---
# jupyter:
#   jupytext:
#     formats: ipynb,py:percent
#     notebook_metadata_filter: -jupytext.text_representation
#   kernelspec:
#     display_name: Python 3
#     language: python
#     name: python3
# ---

# %% [markdown]
# # Stage 1: learning one discount
#
# *The study's first experiment, frozen before its results were seen.*
#
# The exact correction needs the overlap, which nobody is told. Can resolved questions stand in for it?
#
# `config` names a file in `configs/`. Edit that file, or set `seed` to a whole number, to run an experiment
# of your own.

# %% tags=["parameters"]
config = "production-primary-v1.yml"
seed = None

# %% tags=["injected-parameters"]
# Set in configs/notebooks/stage1.yml
config = "production-primary-v1.yml"
seed = None


# %% tags=["hide-input"]
from crowdworth import ScalarDiscount
from crowdworth.book.glue import glue_figure, glue_table, glue_values
from crowdworth.book.phases import glue_contrast, glue_design, run_phases
from crowdworth.book.study_tables import gate_table, glue_appendix, score_table
from crowdworth.figures.calibration import calibration
from crowdworth.figures.repetitions import losses_by_repetition
from crowdworth.scoring import log_loss

# %%
results = run_phases(config, seed=seed)
cell = results.cells[0]
print(cell.crowd)
print(f"{cell.config.repetitions} repetitions: {cell.config.train} to train on, {cell.config.test} to test")

# %% [markdown]
# ## One repetition by hand
#
# The learner predicts $\operatorname{logistic}(\beta\sum_i\ell_i)$, and picks the $\beta$ in $[0, 1]$ with
# the least log loss on the training questions. The loss is convex in $\beta$, so the search cannot get stuck.
# Forecasts and outcomes are all that it is given.

# %%
train, train_outcomes = cell.sample(repetition=0, split="train")
test, test_outcomes = cell.sample(repetition=0, split="test")

pool = ScalarDiscount(log_odds=True).fit(train, train_outcomes)
print(f"learned discount {pool.multiplier_:.4f}, exact {cell.crowd.weights.mean():.4f}")
print(f"test log loss    {log_loss(pool.decision_function(test), test_outcomes).mean():.4f}")

# %% [markdown]
# ## Every repetition
#
# One fit may be lucky, so the experiment starts over many times, with new training and test questions. The
# *oracle* is the exact posterior, and a method's *regret* is its log loss minus the oracle's.

# %%
glue_table("stage1_scores", score_table(cell))

# %%
glue_figure(
    "stage1_repetitions",
    losses_by_repetition(cell),
    alt="Test log loss in each repetition for the plain sum, the mean, the learned discount and the oracle.",
)

# %% [markdown]
# The methods rise and fall together, because within a repetition they face the same test questions. So the
# comparison takes differences within a repetition first, and then resamples whole repetitions. An interval
# made that way includes the luck of the training set.

# %%
glue_table("stage1_gates", gate_table(cell, digits=5))

# %% [markdown]
# The study names these two comparisons, but no rule for passing them. Asking that both intervals end below
# zero is our reading.
#
# ## Why the others lose
#
# Sort the test questions by what a pool said, and count how often the event happened. A calibrated pool
# follows the diagonal. A curve flatter than the diagonal is overconfident, and a steeper one is timid.

# %%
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
#
# <details><summary>Solution</summary>
#
# It is $\beta = 1/n$, which equals $1/(1+(n-1)\rho)$ only at $\rho = 1$. Averaging treats the whole crowd as
# one forecaster, and so is timid whenever its members know anything of their own.
#
# </details>
#
# **2.** Fit on `train[:20]` and `train_outcomes[:20]` in several repetitions. What can go wrong?
#
# <details><summary>Solution</summary>
#
# The discount scatters widely. If the sum happens to be on the right side of all twenty questions, the loss
# falls all the way to $\beta = 1$, and the learner becomes the plain sum. Only the upper bound stops it
# going further.
#
# </details>
