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
# # The model: what shared evidence is worth
#
# If ten forecasters draw partly on one source, how many independent forecasts do they amount to? This
# notebook builds the study's crowd, watches it overcount, and derives the exact correction.
#
# The parameters are the crowd's size, its overlap $\rho$ and signal strength $a$, the two reports of the
# worked example, and the length and seed of a demonstration that is ours rather than the study's.

# %% tags=["parameters"]
forecasters = 10
overlap = 0.5
strength = 0.5
crowd_says = 0.6
loner_says = 0.1
questions = 20000
seed = 1

# %% tags=["injected-parameters"]
# Set in configs/notebooks/model.yml
forecasters = 10
overlap = 0.5
strength = 0.5
crowd_says = 0.6
loner_says = 0.1
questions = 20000
seed = 1


# %% tags=["hide-input"]
import numpy as np
import pandas as pd
from scipy.special import expit, logit

from crowdworth.book.glue import glue_figure, glue_run_status, glue_table, glue_values
from crowdworth.figures.theory import effective_count_curves
from crowdworth.pools.formulas import effective_count
from crowdworth.scoring import log_loss
from crowdworth.study.simulator import Crowd
from crowdworth.study.streams import Stream

glue_run_status(
    (forecasters, overlap, crowd_says, loner_says) == (10, 0.5, 0.6, 0.1),
    "The worked examples differ from the study's.",
)

# %% [markdown]
# ## A small simulation
#
# A fair coin sets the outcome $Y$; write $Z = 2Y - 1$. Forecaster $i$ sees
#
# $$S_i = aZ + \sqrt{\rho}\,U + \sqrt{1-\rho}\,E_i ,$$
#
# where $U$ is noise that all share and $E_i$ is noise of their own, both standard normal. They report the
# log odds $\ell_i = 2aS_i$, which is exactly right for someone who has seen $S_i$ and nothing else. Here are
# the first questions, as probabilities.

# %%
crowd = Crowd(partition=(forecasters,), overlap=overlap, strength=strength)
forecasts, outcomes = crowd.simulate(Stream(seed, "demonstration"), questions)

first = pd.DataFrame(expit(forecasts[:5, :6])).rename(columns=lambda at: f"Forecaster {at + 1}")
glue_table("model_questions", first.assign(Outcome=outcomes[:5]), digits=2)

# %% [markdown]
# Independent evidence adds in log odds. So try the sum, and for comparison one forecaster alone and the sum
# scaled down by $1 + (n-1)\rho$. Log loss is minus the logarithm of the probability given to what happened:
# lower is better, and always saying 50% scores $\ln 2$.

# %%
pools = {
    "Always 50%": np.zeros(questions),
    "One forecaster": forecasts[:, 0],
    "Plain sum": forecasts.sum(axis=1),
    "Scaled sum": forecasts.sum(axis=1) / (1 + (forecasters - 1) * overlap),
}
losses = [(name, log_loss(pooled, outcomes).mean()) for name, pooled in pools.items()]
glue_table("model_losses", pd.DataFrame(losses, columns=["Pool", "Log loss"]), digits=3)

# %% [markdown] tags=["published-only"]
# Every forecaster is honest and informed, yet their sum does worse than knowing nothing. The same sum,
# scaled, is the best of the four.

# %% [markdown]
# ## The exact answer
#
# Given $Z$, the signals are normal with mean $aZ\mathbf 1$ and covariance
# $\Sigma = (1-\rho)I + \rho\mathbf{1}\mathbf{1}^\top$. The log of the ratio of the two densities is
# $2a\,\mathbf 1^\top\Sigma^{-1}S$. Every row of $\Sigma$ adds up to $1+(n-1)\rho$, so $\Sigma^{-1}\mathbf 1$
# is $\mathbf 1$ divided by that number, and the posterior log odds are
#
# $$L^* = \frac{\sum_i \ell_i}{1+(n-1)\rho}.$$
#
# Given $Z$, $L^*$ has the same distribution as a sum of
#
# $$n_\text{eff} = \frac{n}{1+(n-1)\rho}$$
#
# independent reports would have. We can check that: one report averages $2a^2$ in the direction of the truth,
# so $L^*$ should average $n_\text{eff}$ times as much.

# %%
n_effective = effective_count(crowd.partition, overlap)
toward_truth = crowd.posterior(forecasts) * (2 * outcomes - 1)
print(f"formula: {n_effective:.2f}   simulated: {toward_truth.mean() / (2 * strength**2):.2f}")
glue_values(size=forecasters, overlap=overlap, n_effective=n_effective, divisor=forecasters / n_effective)

# %%
glue_figure(
    "effective_count",
    effective_count_curves([0.1, 0.25, 0.5, 0.9], largest=max(40, forecasters), example=crowd),
    alt="Effective count against crowd size for four overlaps. Each curve flattens toward a ceiling.",
)

# %% [markdown]
# However many people join, the count never passes $1/\rho$: averaging removes private noise, and leaves the
# shared noise whole.
#
# ## Where one divisor breaks
#
# Split the crowd into groups with a source each. Independent groups add, so a member of a group of $k$ gets
# the weight $1/(1+(k-1)\rho)$, and the weights now differ between groups. In the extreme case nine people
# repeat one report, and a tenth has another.

# %%
reports = logit(np.array([crowd_says] * 9 + [loner_says]))
everyone = expit(reports.sum())
each_source = expit(Crowd(partition=(9, 1), overlap=1).posterior(reports))
print(f"counting every report: {everyone:.2f}   counting each source once: {each_source:.2f}")
glue_values(crowd_says=crowd_says, loner_says=loner_says, everyone=everyone, each_source=each_source)

# %% [markdown]
# When those two numbers lie on opposite sides of one half, no divisor can turn the first into the second.
# [Stage 2](stage2.ipynb) measures how often that happens.
#
# ## Exercises
#
# **1.** At overlap 0.25, how many forecasters are worth three independent ones? How many are worth four?
#
# <details><summary>Solution</summary>
#
# Solving $n/(1+(n-1)/4) = 3$ gives $n = 9$. Four is the ceiling $1/\rho$, which no crowd reaches.
#
# </details>
#
# **2.** You have nine forecasters at overlap 0.9. Which adds more: ninety more of them, or one outsider?
#
# <details><summary>Solution</summary>
#
# The outsider adds exactly 1. The nine count for $9/8.2$ and can never exceed $1/0.9$, so all their
# colleagues together add less than $1/0.9 - 9/8.2 = 5/369$. Try `effective_count([99], 0.9)` and
# `effective_count([9, 1], 0.9)`.
#
# </details>
