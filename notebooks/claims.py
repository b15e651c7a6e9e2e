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

# %% [markdown] tags=["rests-on:stage1", "rests-on:stage2", "rests-on:stage3", "rests-on:claims"]
# # Does it hold?
#
# *This chapter is ours, not the study's, and it is exploratory.*
#
# Matching the study's digits shows that it can be repeated. It does not show that the conclusions are true: a
# lucky seed is just as lucky the second time. Here we ask five harder questions. The simulations use NumPy's
# generator, which is much faster than the study's streams.

# %% tags=["parameters"]
first_config = "production-primary-v1.yml"
stress_config = "exploratory-stress-groups-m5000-v1.yml"
third_config = "source-inference-primary-v1.yml"
seed = 2027
seeds = 200
intervals = 2000
repetitions = [30, 12, 8]
sizes = [4, 10, 40]
overlaps = [0.25, 0.5, 0.9]
histories = [12, 25, 50, 100, 200, 400, 800]
fits = 100

# %% tags=["hide-input"]
import numpy as np
import pandas as pd
from scipy.special import logit
from scipy.stats import norm, t

from crowdworth import Crowd, SourceGroups
from crowdworth.book.glue import glue_figure, glue_run_status, glue_table
from crowdworth.book.phases import run_phases
from crowdworth.figures.checks import among_seeds, links_by_history
from crowdworth.pools.catalogue import difference_label
from crowdworth.robustness import worlds
from crowdworth.robustness.coverage import coverage
from crowdworth.robustness.links import false_link_chance, link_errors, questions_needed
from crowdworth.robustness.plan import World
from crowdworth.robustness.seeds import other_seeds
from crowdworth.study import exact
from crowdworth.study.scores import expected_regret

first, third = run_phases(first_config).cells[0], run_phases(third_config).cells[0]
stress = run_phases(stress_config).nearest(partition=(9, 1), overlap=0.9, train=5000)
as_written = (seed, seeds, intervals, fits) == (2027, 200, 2000, 100)
as_written &= [cell.config.stage for cell in (first, stress, third)] == [1, 2, 3]
glue_run_status(as_written, "The checks of the study's claims were changed.", "claims")

# %% [markdown]
# ## Is the floor real, or an accident of sampling?
#
# It needs no simulation. Signed by the outcome, the oracle's log odds are normal, with mean
# $\mu = 2a^2 n_\text{eff}$ and variance $2\mu$. Its expected loss is a one-dimensional integral.
#
# The signed sum is normal too, with mean $2a^2 n$ and variance $4a^2\,\mathbf 1^\top\Sigma\mathbf 1$. The
# best discount makes the variance twice the mean, so $\beta^* = n/\mathbf 1^\top\Sigma\mathbf 1$. The sum and
# the oracle are jointly normal, which gives the chance that their signs differ.

# %%
crowd = stress.crowd
best, floor = exact.best_discount(crowd), exact.scalar_floor(crowd)
wrong_way = exact.wrong_way_chance(crowd)
oracle = exact.expected_loss(crowd, crowd.weights)

# %% tags=["hide-input"]
fitted = stress.table("summaries")
compared = {
    "Stage 1: the oracle's loss": (
        exact.expected_loss(first.crowd, first.crowd.weights),
        first.table("summaries")["log_loss_oracle"],
    ),
    "Stage 2: the oracle's loss": (oracle, fitted["log_loss_oracle"]),
    "Stage 2: the best discount": (best, fitted["beta"]),
    "Stage 2: its loss": (oracle + floor, fitted["log_loss_scalar"]),
    "Stage 2: its regret, the floor": (floor, stress.differences("scalar", "oracle")),
    "Stage 2: the sum points the wrong way": (wrong_way, fitted["sum_opposite"] / stress.config.test),
    "Stage 3: the oracle's loss": (
        exact.expected_loss(third.crowd, third.crowd.weights),
        third.table("summaries")["log_loss_oracle"],
    ),
}
rows = [(name, value, simulated.mean(), simulated.sem()) for name, (value, simulated) in compared.items()]
glue_table("quadrature", pd.DataFrame(rows, columns=["Quantity", "Exact", "Simulated", "Standard error"]))

# %% [markdown] tags=["published-only:stage2"]
# *With the book's settings, we found this:*
#
# **The floor is real, and a little lower than the study measured.** Stage 2's other values are within about
# one standard error of the exact ones. The regret is more than two away: the study's descriptive interval for
# it lies wholly above the exact floor. That is the sort of miss that a sweep of many cells will contain, and
# it changes no conclusion.

# %% [markdown]
# ## Was the seed lucky?
#
# We repeat stages 1 and 3 whole, with their fits, test sets, bootstraps and gates, on fresh seeds.

# %%
runs = pd.concat([other_seeds(cell.config, seeds, seed) for cell in (first, third)])

# %% tags=["hide-input"]
cells = {first.config.stage: first, third.config.stage: third}
contrasts = runs[["stage", "method", "against"]].drop_duplicates().to_numpy()
studys = {
    (stage, against): cells[stage].contrast(method, against)["mean"] for stage, method, against in contrasts
}
runs["study"] = [studys[key] for key in zip(runs["stage"], runs["against"], strict=True)]
runs["better"] = runs["mean"] < runs["study"]
rows = [
    (
        stage,
        difference_label(method, against),
        f"{gate['passed'].sum()} of {len(gate)}",
        gate["upper"].max(),
        gate["below"].iloc[0],
        f"{gate['better'].mean():.0%}",
    )
    for (stage, method, against), gate in runs.groupby(["stage", "method", "against"], sort=False)
]
headings = [
    "Stage",
    "Contrast",
    "Gate passed",
    "Highest upper end",
    "Gate at",
    "Seeds kinder than the study's",
]
glue_table("other_seeds", pd.DataFrame(rows, columns=headings), digits=4)
glue_figure(
    "among_seeds",
    among_seeds(runs),
    alt="Histograms of each primary contrast over fresh seeds, with a line at the study's value.",
)

# %% [markdown] tags=["published-only"]
# *With the book's settings, we found this:*
#
# **No.** Three of the gates pass on every seed, and the study's results lie well inside the spread. The
# fourth gate fails rarely, and not by drifting: the few runs far to the right in the last panel are what a
# single very bad fit does to a mean of thirty.

# %% [markdown]
# ## Do the intervals cover?
#
# The article calls their coverage approximate. The truth that they aim at is a contrast's expectation over
# training sets. We fit tens of thousands of fresh training sets, and get each fit's expected loss by
# quadrature (for the mean, from one large sample). Their average is the truth.
#
# To save time, a repetition's test set is replaced by normal noise of the right variance, which is close for
# an average of thousands of questions. Repetitions are then dealt out into experiments, and each gets the
# study's bootstrap.

# %%
covered = pd.concat([coverage(cell.config, repetitions, intervals, seed) for cell in (first, third)])
error = np.sqrt(covered["cover"] * (1 - covered["cover"]) / intervals).max()
print(f"{intervals:,} intervals a row, at {third.config.level:.1%}; standard errors are at most {error:.1%}")

# %% tags=["hide-input"]
shares = {"cover": "Holds the truth, %", "under": "Too low, %", "over": "Too high, %"}
table = (100 * covered[list(shares)]).rename(columns=shares)
table.insert(0, "Repetitions", covered["repetitions"])
table.insert(0, "Contrast", [difference_label(*pair) for pair in covered[["method", "against"]].to_numpy()])
glue_table("coverage", table, digits=1)

# %% [markdown] tags=["published-only"]
# *With the book's settings, we found this:*
#
# **They cover less than they claim.** With thirty repetitions, two contrasts come close to the stated level.
# The other two fall short, and the distance to the oracle falls furthest. Regret is usually tiny and now and
# then large, so a small sample tends to miss the bad fits, and its interval lies too low. That errs in the
# learner's favour, on the very end that the gate looks at.
#
# The gates survive, since their margins are many times the intervals' widths. But the grids used twelve and
# eight repetitions, so read their intervals as rough, and their regrets as more likely too low than too high.

# %% [markdown]
# ## How good is the threshold?
#
# The article says that its 0.05 guarantees nothing. A link can be wrong in two ways, so we measure both, in
# crowds of two equal groups.

# %%
errors = link_errors(sizes, overlaps, histories, fits, seed)

# %% [markdown]
# **False links** are too rare to count well, but they can be calculated: between strangers, a sample
# correlation has a known distribution. Multiplying by the number of pairs bounds the chance of any false link
# at all, even if everyone is a stranger.

# %% tags=["hide-input"]
bounds = {
    f"{n} forecasters, %": [100 * n * (n - 1) / 2 * false_link_chance(n, m) for m in histories] for n in sizes
}
glue_table("false_links", pd.DataFrame({"Questions": histories} | bounds), digits=3)
for size, crowds in errors.groupby("size"):
    print(
        f"{size} forecasters: a false link in {crowds['false_link'] @ crowds['fits']:.0f} of "
        f"{crowds['fits'].sum():,} simulated fits"
    )

# %% [markdown]
# **Missed links** are common. A group survives some of them, since a chain of links is enough.

# %% tags=["hide-input"]
glue_figure(
    "links",
    links_by_history(errors),
    alt=(
        "Shares of missed links and of exactly recovered groups against the number of resolved questions, "
        "by crowd size and overlap."
    ),
)

# %% [markdown] tags=["published-only:claims"]
# *With the book's settings, we found this:*
#
# In this model, then, the threshold is far more cautious than its 0.05 suggests. It pays for that in history:
# at a dozen questions it links nobody but exact copies.

# %% [markdown]
# ### How many resolved questions do I need?
#
# This many, to link any one given pair 95 times in 100. That is enough for the hardest case, a group of two.
# In brackets is the shortest history that we tried at which two equal groups came out exactly right in 90% of
# fits.

# %% tags=["hide-input"]
enough = errors[errors["recovered"] >= 0.9].groupby(["size", "overlap"])["history"].min()
needed = {
    f"{n} forecasters": [f"{questions_needed(n, rho):,} ({enough.get((n, rho), 'more')})" for rho in overlaps]
    for n in sizes
}
glue_table("questions_needed", pd.DataFrame({"Overlap": overlaps} | needed), digits=2)


# %% [markdown] tags=["published-only:claims"]
# *With the book's settings, we found this:*
#
# Overlap matters far more than crowd size. Near copies show in a few dozen questions, a half-shared source in
# about a hundred, and a faint one in many hundreds. These are figures for the study's world, with no gaps;
# count the questions that a pair has both answered.

# %% [markdown]
# ## Are outcomes needed?
#
# [The article](../article.md) says that its learner could not find the shared errors without outcomes. But
# in its world the forecasts alone give them away. A calibrated forecaster's log odds are $\pm v/2$ plus an
# error of variance $v = 4a^2$, so at even odds their variance is $v + v^2/4$. Solve that for $v$, and we know
# their strength. Two forecasters covary by their shared error plus $v_iv_j/4$, which we can now subtract.
# That leaves the errors' correlations, from which we form groups and weights much as the study does.


# %%
def weights_without_outcomes(log_odds):
    covariance = np.cov(log_odds.T)
    v = 2 * (np.sqrt(1 + covariance.diagonal().mean()) - 1)  # everyone is equally strong
    correlation = (covariance - v**2 / 4) / v
    n, m = len(covariance), len(log_odds)
    linked = correlation > np.sqrt(2 * np.log(n * (n - 1) / 0.05) / (m - 1))  # the study's threshold
    groups = np.linalg.matrix_power(linked, n)  # a chain of links is enough
    pairs = groups & ~np.eye(n, dtype=bool)
    spread = covariance.diagonal()[:, None] + covariance.diagonal() - 2 * covariance
    overlap = 1 - spread[pairs].mean() / (2 * v) if pairs.any() else 0  # the outcome cancels in a difference
    return 1 / (1 + (groups.sum(axis=1) - 1) * overlap)


# %% [markdown]
# We give it the forecasts on 400 questions from stage 3's crowd. The study's learner gets the same forecasts
# and their outcomes. Then we break the two things that the trick assumes. The table has each method's regret,
# its expected log loss above the oracle's, in thousandths of a nat, with standard errors.

# %% tags=["hide-input"]
tidy = {
    "groups": third.crowd.partition,
    "overlap": (third.crowd.overlap,),
    "strength": (third.crowd.strength,),
}
changes = {
    "The study's world": {},
    "One question in five resolves yes": {"prior": 0.2},
    "Everyone doubles their log odds": {"confidence": (2.0,)},
    "Everyone halves them": {"confidence": (0.5,)},
}
rng, rows = np.random.default_rng(seed), []
for title, change in changes.items():
    world = World(name="trial", title=title, breaks="", **tidy | change)
    for _ in range(fits):
        past, test = worlds.history(world, 400, rng), worlds.future(world, 1000, rng)
        said, truth = logit(test.forecasts), worlds.posterior(world, test.signals)
        learner = SourceGroups(log_odds=True).fit(logit(past.forecasts), past.outcomes)
        pooled = {
            "No outcomes": said @ weights_without_outcomes(logit(past.forecasts)),
            "The study's learner, 400 outcomes": said @ (learner.multiplier_ * learner.weights_),
            "Mean log odds": said.mean(axis=1),
        }
        rows.append({"World": title} | {name: 1000 * expected_regret(x, truth) for name, x in pooled.items()})
regrets = pd.DataFrame(rows).groupby("World", sort=False)
table = regrets.mean().map("{:.2f}".format) + regrets.sem().map(" ± {:.2f}".format)
glue_table("without_outcomes", table.reset_index())

# %% [markdown] tags=["published-only"]
# *With the book's settings, we found this:*
#
# **Not in the study's world.** With no outcomes at all, the regret is below that of the study's learner. The
# trick takes calibration on trust, and so has no multiplier to estimate.
#
# **Elsewhere they are.** If yes is rare, the trick does worse than the mean log odds. If everyone is too
# bold, it mistakes boldness for skill and loses its whole lead over the mean, while the study's learner
# hardly notices. If everyone is too timid, both suffer, since the study's multiplier cannot exceed 1.
# Outcomes are what tell us whether the forecasts mean what they say.

# %% [markdown]
# ## Exercises
#
# **1.** Show that the best discount pools the crowd as well as $n^2/\mathbf 1^\top\Sigma\mathbf 1$
# independent forecasters. What is that for 9+1 copies?

# %% tags=["solution"]
# Signed and discounted by β, the sum has mean 2a²nβ and twice that variance, just like a sum of nβ
# independent reports. For 9+1 copies the covariances add up to 81 + 1, so that is 100 / 82.
copies = Crowd((9, 1), overlap=1)
print(
    f"worth {10 * exact.best_discount(copies):.2f} to the discount, {copies.weights.sum():.0f} to the oracle"
)

# %% [markdown]
# **2.** Why does a percentile interval from eight repetitions run narrow, even for normal data?

# %% tags=["solution"]
# Resampling treats the sample's spread as the truth. It divides by 8 rather than 7, and in effect uses a
# normal quantile where Student's t is due.
used, due = norm.ppf(0.9875) * np.sqrt(7 / 8), t.ppf(0.9875, df=7)
print(f"at 97.5% it reaches {used:.2f} standard errors, not {due:.2f}: {1 - used / due:.0%} too short")
