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

# %% [markdown] tags=["rests-on:examples"]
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

# %% tags=["remove-cell"]
import matplotlib.pyplot as plt
from IPython.display import Markdown, display

from crowdworth.book.glue import glue_figure, glue_run_status, glue_values, show
from crowdworth.figures.style import use_style
from crowdworth.figures.theory import effective_count_curves
from crowdworth.pools.catalogue import COLOURS

use_style()
as_published = (forecasters, overlap, crowd_says, loner_says) == (10, 0.5, 0.6, 0.1)
glue_run_status(as_published, "The worked examples differ from the study's.", "study", "examples")

# %%
import numpy as np
from scipy.special import expit, logit

from crowdworth import Crowd

# %% [markdown]
# ## The simulator
#
# A fair coin sets the outcome $Y$; write $Z = 2Y - 1$. Forecaster $i$ sees
#
# $$S_i = aZ + \sqrt{\rho}\,U + \sqrt{1-\rho}\,E_i ,$$
#
# where $U$ is noise that all share and $E_i$ is noise of their own, both standard normal. They report the
# log odds $\ell_i = 2aS_i$, which is exactly right for someone who has seen $S_i$ and nothing else. That is
# the whole simulator. It has a row for each question, and a column for each forecaster.

# %%
rng = np.random.default_rng(seed)
outcomes = rng.integers(2, size=questions)
shared = rng.standard_normal((questions, 1))
own = rng.standard_normal((questions, forecasters))

z = 2 * outcomes[:, None] - 1
signals = strength * z + np.sqrt(overlap) * shared + np.sqrt(1 - overlap) * own
forecasts = 2 * strength * signals

# %% [markdown]
# Plot the first forecaster against the last. The stronger the signal, the further apart the two clouds lie.
# The greater the overlap, the more each cloud leans along the diagonal.

# %% tags=["remove-input"]
for outcome, name, colour in [(1, "It happened", "#0072B2"), (0, "It did not", "#E69F00")]:
    some = forecasts[outcomes == outcome][:500]
    plt.scatter(some[:, 0], some[:, -1], s=6, color=colour, label=name)
plt.gca().set(xlabel="The first forecaster's log odds", ylabel="The last one's")
plt.legend(markerscale=2)
show(alt="Two clouds of questions, one for each outcome, by what two forecasters said.")

# %% [markdown]
# The library's `Crowd` does the same. The study itself gives it a `Stream` in place of the seed, which
# derives each random number from a hash of its address, so that any question can be drawn again by itself.

# %%
crowd = Crowd(partition=(forecasters,), overlap=overlap, strength=strength)
assert np.allclose(forecasts, crowd.simulate(seed, questions)[0])


# %% [markdown]
# ## Adding up
#
# Independent evidence adds in log odds, so try the sum. We score by *log loss*, which is minus the logarithm
# of the probability given to what happened. Lower is better.


# %%
def loss(log_odds):
    return np.logaddexp(0, -z[:, 0] * log_odds).mean()


summed = forecasts.sum(axis=1)
print(f"always 50%      {loss(0):.3f}")
print(f"one forecaster  {loss(forecasts[:, 0]):.3f}")
print(f"the plain sum   {loss(summed):.3f}")

# %% tags=["remove-input"]
if loss(summed) > loss(0):
    verdict = "Every forecaster is honest and informed, yet their sum does worse than knowing nothing."
elif loss(summed) > loss(forecasts[:, 0]):
    verdict = "Every forecaster is honest and informed, yet their sum does worse than one of them alone."
else:
    verdict = "Here the sum does no worse than one forecaster. Try a larger crowd, with more overlap."
display(Markdown(verdict))

# %% [markdown]
# ## The exact answer
#
# Given $Z$, the signals are normal with mean $aZ\mathbf 1$ and covariance
# $\Sigma = (1-\rho)I + \rho\mathbf{1}\mathbf{1}^\top$. Bayes' rule says that the posterior log odds are the
# log of the ratio of the two densities. We can write that down as it stands.

# %%
covariance = (1 - overlap) * np.eye(forecasters) + overlap
precision = np.linalg.pinv(covariance)  # at overlap 1 there is no plain inverse


def log_density(mean):
    errors = signals - mean
    return -np.sum(errors @ precision * errors, axis=1) / 2


posterior = log_density(+strength) - log_density(-strength)
print(f"the posterior   {loss(posterior):.3f}")

# %% [markdown]
# The squares cancel, and leave $2a\,\mathbf 1^\top\Sigma^{-1}S$. Every row of $\Sigma$ adds up to
# $1+(n-1)\rho$, so $\Sigma^{-1}\mathbf 1$ is $\mathbf 1$ divided by that number. The posterior is just the
# sum, scaled down:
#
# $$L^* = \frac{\sum_i \ell_i}{1+(n-1)\rho}.$$

# %%
divisor = 1 + (forecasters - 1) * overlap
assert np.allclose(posterior, summed / divisor)
assert np.allclose(posterior, crowd.posterior(forecasts))

# %% [markdown]
# The study calls this the *oracle*. To see what the divisor is for, look at the probability that each pool
# gave to what happened. The bar at the far left holds the questions on which it was sure, and wrong.

# %% tags=["remove-input"]
for name, pooled, colour in [("Plain sum", summed, "independent"), ("Oracle", posterior, "oracle")]:
    given = expit(z[:, 0] * pooled)
    plt.hist(given, np.linspace(0, 1, 21), histtype="step", linewidth=2, color=COLOURS[colour], label=name)
plt.gca().set(xlabel="Probability given to what happened", ylabel="Questions")
plt.legend(loc="upper center")
show(alt="Histograms of the probability that the plain sum and the oracle gave to what happened.")

# %% [markdown]
# ## What the crowd is worth
#
# Given $Z$, $L^*$ has the same distribution as a sum of
#
# $$n_\text{eff} = \frac{n}{1+(n-1)\rho}$$
#
# independent reports would have. We can check that: one report averages $2a^2$ in the direction of the truth,
# so $L^*$ should average $n_\text{eff}$ times as much.

# %%
n_effective = forecasters / divisor
assert np.isclose(n_effective, crowd.weights.sum())
print(f"formula: {n_effective:.2f}   simulated: {np.mean(z[:, 0] * posterior) / (2 * strength**2):.2f}")

# %% tags=["remove-input"]
glue_values(size=forecasters, overlap=overlap, n_effective=n_effective, divisor=divisor)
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
weights = np.array([1 / 9] * 9 + [1])
assert np.allclose(weights, Crowd(partition=(9, 1), overlap=1).weights)

everyone, each_source = expit(reports.sum()), expit(reports @ weights)
print(f"counting every report: {everyone:.2f}   counting each source once: {each_source:.2f}")

# %% tags=["remove-cell"]
glue_values(crowd_says=crowd_says, loner_says=loner_says, everyone=everyone, each_source=each_source)

# %% [markdown]
# When those two numbers lie on opposite sides of one half, no divisor can turn the first into the second.
# [Stage 2](stage2.ipynb) measures how often that happens.
#
# ## Exercises
#
# **1.** At overlap 0.25, how many forecasters are worth three independent ones? How many are worth four?

# %% tags=["solution"]
# Solving n / (1 + (n - 1) / 4) = 3 gives n = 9. Four is the ceiling 1 / overlap, which no crowd reaches.
for n in (8, 9, 100, 10_000):
    print(f"{n:6,} forecasters are worth {Crowd((n,), overlap=0.25).weights.sum():.3f}")

# %% [markdown]
# **2.** You have nine forecasters at overlap 0.9. Which adds more: ninety more of them, or one outsider?

# %% tags=["solution"]
# The outsider. The nine count for 9 / 8.2 already, and their group can never exceed 1 / 0.9.
for partition in [(9,), (99,), (9, 1)]:
    print(f"{partition} is worth {Crowd(partition, overlap=0.9).weights.sum():.3f}")
