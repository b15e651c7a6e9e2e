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

# %% [markdown] tags=["rests-on:stage4", "rests-on:pools"]
# # When the crowd drifts
#
# *This chapter is ours, not the study's. It continues our fourth stage, under
# [a protocol](../appendix/protocol.md) of its own.*
#
# [The article](../article.md) ends on a question: how much of its answer is left when forecasters, their
# calibration and their sources all drift? We split it in two. How fast does a learner decay once the crowd
# has changed? And how many questions must resolve before it recovers?
#
# The parameters name files in `configs/`. `seed`, if set, replaces the config's seed, and `steps` is the
# number of dates at which we look at the real record.

# %% tags=["parameters"]
config = "stage4/drift-v2.yml"
lock = "locks/drift-v2.json"
seed = None
steps = 12

# %% tags=["hide-input"]
import numpy as np
import pandas as pd
from IPython.display import Markdown, display

from crowdworth.book.audit import glue_frozen_status, lock_history, lock_status
from crowdworth.book.glue import glue_figure, glue_table
from crowdworth.book.phases import results_folder
from crowdworth.datasets.loaders import load
from crowdworth.datasets.registry import DATA_SETS
from crowdworth.figures.style import MUTED, canvas, styled
from crowdworth.figures.timeline import timeline
from crowdworth.files import write_whole
from crowdworth.panels.fitted import over_time
from crowdworth.panels.reading import read_panel
from crowdworth.pools.catalogue import COLOURS, LABELS
from crowdworth.robustness import drift, verdicts, worlds
from crowdworth.robustness.drift import MEAN, UNDATED
from crowdworth.robustness.frozen import DriftTrial
from crowdworth.robustness.plan import World
from crowdworth.robustness.verdicts import OURS, STUDYS
from crowdworth.runs.design import result_key
from crowdworth.shipped import CONFIGS
from crowdworth.study.scores import expected_regret

# %% [markdown]
# ## A small model
#
# Five forecasters share a source, and a sixth stands alone. After 400 questions the first and the last trade
# places. Nobody's skill changes, and the crowd is worth as much as before. We draw 30 such records of the
# forecasters' errors.

# %%
rng, a, overlap = np.random.default_rng(0), 0.5, 0.8
groups = np.array([[0, 0, 0, 0, 0, 1], [1, 0, 0, 0, 0, 0]])
old, new = (overlap * np.equal.outer(g, g) + (1 - overlap) * np.eye(6) for g in groups)
before = rng.standard_normal((30, 400, 6)) @ np.linalg.cholesky(old).T
after = rng.standard_normal((30, 600, 6)) @ np.linalg.cholesky(new).T
records = np.concatenate([before, after], axis=1)

# %% [markdown]
# If errors have covariance $R$, the best weights on the forecasters' log odds are $R^{-1}\mathbf{1}$. A
# learner puts in the covariance that it remembers. Its *regret* is its expected log loss above the exact
# answer's, here on fresh questions from the new crowd.

# %%
signals = a * rng.choice([-1, 1], (1000, 1)) + rng.standard_normal((1000, 6)) @ np.linalg.cholesky(new).T
exact = 2 * a * signals @ np.linalg.solve(new, np.ones(6))


def regret(since, memory):
    remembered = records[:, : 400 + since][:, -memory:]
    weights = np.array([np.linalg.solve(np.cov(errors.T), np.ones(6)) for errors in remembered])
    return expected_regret(2 * a * weights @ signals.T, exact)


times, memories = range(0, 601, 10), {"Everything": 1000, "The last 200": 200, "The last 60": 60}
curves = {name: [regret(since, memory) for since in times] for name, memory in memories.items()}

# %% tags=["hide-input"]
alike = World(name="small", title="", breaks="", groups=(1, 5), overlap=(overlap,), strength=(a,))
np.testing.assert_allclose(exact, worlds.posterior(alike, signals), atol=1e-9)


@styled
def regret_by_memory():
    figure = canvas(3.2)
    axes = figure.subplots()
    for (name, curve), colour in zip(curves.items(), ["#222222", "#0072B2", "#D55E00"], strict=True):
        axes.plot(times, curve, color=colour, label=name)
    axes.set(
        xlabel="Questions resolved since the change", ylabel="Regret (nats)", xlim=(0, 600), yscale="log"
    )
    axes.legend(title="It remembers", alignment="left")
    return figure


glue_figure(
    "drift_small_model",
    regret_by_memory(),
    alt="Regret on a log scale against questions since the change, for three lengths of memory. The "
    "shortest falls first, and levels off highest. The longest falls slowly throughout.",
)

# %% [markdown]
# The long memory never drops its old questions, and can only dilute them. The short one is soon rid of them,
# but pays for its small sample ever after. Which is best depends on when the crowd changed, and nobody is
# told that. [`CrowdPool`](crowdpool.ipynb), given dates, looks for the change and forgets what came
# before it. The rest of the chapter tests whether that works.
#
# ## What was frozen
#
# A lock binds the worlds, the seed, the protocol, and what every pool predicts on a few fixed cases.
# `CrowdPool` was designed with these drifts in view, and rebuilt after their first run, so they flatter it.

# %% tags=["nbval-ignore-output", "hide-input"]
trial = DriftTrial.load(CONFIGS / config, seed)
plan = trial.config
glue_frozen_status(lock, trial, "stage4")
glue_table("drift_lock", lock_history(lock))
print(lock_status(lock, [trial]))

# %% [markdown]
# Each world starts as a steady crowd of the study's kind, and then changes. To add one, add an item under
# `worlds` in the config.

# %% tags=["hide-input"]
titles = {name: world.title for name, world in plan.cells.items()}
changes = [world.breaks for world in plan.cells.values()]
glue_table("drift_worlds", pd.DataFrame({"World": titles.values(), "What changes": changes}))

# %% [markdown]
# ## Decay and recovery
#
# At several times after the change begins, every method learns from the record so far and pools the questions
# then open. `CrowdPool` runs with dates and without, and may look at the open questions' forecasts. The
# study's learner keeps the whole record. The *best peer* is the best of the plain mean and
# [five learners](assumptions.ipynb), the study's among them, each on its best window of recent questions. It
# is picked in hindsight, for each world and time, which no user could do.

# %% tags=["hide-input"]
# The run is kept under a hash of the config and the sources, as ledgers are.
kept = results_folder() / result_key(trial.hashes())[:16] / f"{plan.phase}.csv"
if not kept.exists():
    write_whole(kept, drift.regrets(plan).to_csv(index=False, lineterminator="\n"))
regrets = pd.read_csv(kept, dtype={"world": str})
summary = verdicts.summary(plan, regrets)
print(f"{plan.before} questions before the change, and {plan.test} open; windows of {list(plan.windows)}")
print(f"{plan.repetitions} repetitions; intervals at {plan.level:.2%}")

# %% tags=["hide-input"]
BEST = "best"
peers = summary[~summary["method"].isin([OURS, UNDATED])]
best = peers.loc[peers.groupby(["world", "train"], sort=False)["regret"].idxmin()]
lines = pd.concat([summary, best.assign(method=BEST)]).set_index(["method", "world", "train"]).sort_index()
shown = {
    OURS: ("CrowdPool", COLOURS[OURS], "o-"),
    UNDATED: ("CrowdPool, no dates", "#56B4E9", "o--"),
    STUDYS: ("The study's learner", COLOURS[STUDYS], "s-"),
    BEST: ("Best peer", MUTED, "^-"),
    MEAN: (LABELS[MEAN], COLOURS[MEAN], ":"),
}


@styled
def regret_since_the_change():
    rows = len(titles) // 3 + 1
    figure = canvas(2.35 * rows)
    panels = figure.subplots(rows, 3, sharey=True, squeeze=False).ravel()
    for axes, (world, title) in zip(panels, titles.items(), strict=False):
        for method, (label, colour, style) in shown.items():
            line = lines.loc[method, world]
            axes.fill_between(line.index, line["lower"], line["upper"], color=colour, alpha=0.15, linewidth=0)
            axes.plot(line["regret"], style, color=colour, label=label, markersize=3.5, clip_on=False)
        axes.set_xscale("symlog", linthresh=plan.spell, linscale=0.5)
        axes.set_xticks(plan.since, map(str, plan.since))
        axes.set_title(title)
        axes.minorticks_off()
    panels[0].set_ylim(0, 1.1 * lines.loc[list(shown), "regret"].max())
    for axes in panels[len(titles) :]:
        axes.axis("off")
    panels[len(titles)].legend(*panels[0].get_legend_handles_labels(), loc="center left")
    figure.supxlabel("Questions resolved since the change began", fontsize="medium")
    figure.supylabel("Regret (nats; less is better)", fontsize="medium")
    return figure


glue_figure(
    "drift_regret",
    regret_since_the_change(),
    alt="Regret, with intervals, against questions resolved since the change: a panel for "
    "each world, and a line each for CrowdPool with and without dates, the study's learner, the best peer "
    "and the mean.",
)


# %% [markdown] tags=["published-only"]
# *With the book's settings, we found this:*
#
# **How fast the study's learner decays.** At once, if the groups change at once: on the first day its regret
# is about the plain mean's, a quarter of a nat, and all that it had learned is worthless. Three hundred
# questions later a fifth of that remains, because the old questions never leave its record. A slow change
# costs it up to half as much. One broken feed costs about 0.06 nats for good, and wandering traits cost more
# with every spell.

# %% [markdown]
# A method has recovered once its mean regret comes close to its own in the steady crowd, and stays there. The
# table gives the first tested time at which that holds, so 0 means that it never fell far behind.


# %% tags=["hide-input"]
def recovery(method, world):
    usual = lines.loc[method, plan.control.name]["regret"].mean()
    close = lines.loc[method, world]["regret"] <= usual + plan.recovered
    stays = close[::-1].cummin()[::-1]
    return str(stays.idxmax()) if stays.any() else f"not by {plan.since[-1]}"


table = pd.DataFrame(
    {"World": world.title} | {shown[m][0]: recovery(m, world.name) for m in shown if m != MEAN}
    for world in plan.worlds
)
print(f"Questions needed to come within {plan.recovered} nats")
glue_table("drift_recovery", table)


# %% [markdown] tags=["published-only"]
# *With the book's settings, we found this:*
#
# **Who recovers, and when.** The study's learner recovers only from a change of members, where nothing that
# it knew has become false. With dates, `CrowdPool` follows a sudden regrouping within 30 questions, where the
# best peer takes 100. A broken feed takes it 300: the forecasts look as they always did, so only outcomes can
# expose it. Nobody recovers while traits wander.

# %% [markdown]
# The regrets behind the figure, in thousandths of a nat:


# %% tags=["hide-input", "hide-output"]
def described(method):
    name, _, window = method.partition(":")
    return (shown[name][0] if name in shown else LABELS[name]) + (f", last {window}" if window else "")


cells = best.set_index(["world", "train"])
table = pd.DataFrame({label: 1000 * lines.loc[m, "regret"] for m, (label, *_) in shown.items()}).loc[
    cells.index
]
table["Which peer"] = cells["method"].map(described)
table = table.rename(index=titles, level="world").reset_index(names=["World", "Since"])
glue_table("drift_regrets", table, digits=1)

# %% [markdown]
# ## The gates
#
# A gate is passed when its interval ends below a line that was set in advance. G1 and G2 are differences in
# nats, and G2 shows the comparison whose interval ends highest. G3 is a ratio.

# %% tags=["hide-input"]
gates = drift.gates(plan, regrets)
claims = [
    "G1: dates cost next to nothing in a steady crowd",
    "G2: CrowdPool is never far behind any peer on any window",
    "G3: it typically has much less regret than the best of them",
]
worst = gates.loc["G2"]
table = gates[["estimate", "lower", "upper", "below", "passed"]].rename(columns=str.capitalize)
table.insert(0, "Gate", claims)
decider = f"{titles[worst['world']]}, after {worst['train']}: {described(worst['against'])}"
table.insert(1, "Decided by", [plan.control.title, decider, "All drifting worlds"])
glue_table("drift_gates", table, digits=4)

# %% [markdown] tags=["published-only"]
# *With the book's settings, we found this:*
#
# **One gate of three passes.** Dates cost nothing in a steady crowd. But `CrowdPool` does not beat peers
# whose memory is chosen in hindsight: over all these drifts it is level with the best of them or a little
# behind, and in some it is well behind.
#
# So what is left when the crowd drifts? Of the study's learner, little. Of its idea, a good deal: sources can
# be learned again from a few dozen questions. What no method here can follow is everyone changing a little,
# all the time.

# %% [markdown]
# ## Where it fails
#
# These are all the times at which `CrowdPool` is behind the best peer by a gap whose interval excludes zero,
# in thousandths of a nat. The intervals do not allow for the peer having been picked in hindsight.

# %% tags=["hide-input"]
behind = best[best["excess_lower"] > 0].sort_values("excess", ascending=False)
table = pd.DataFrame(
    {
        "World": behind["world"].map(titles),
        "Since": behind["train"],
        "Best peer": behind["method"].map(described),
        "CrowdPool is behind by": 1000 * behind["excess"],
        "Interval: from": 1000 * behind["excess_lower"],
        "to": 1000 * behind["excess_upper"],
    }
)
glue_table("drift_failures", table, digits=1)

# %% [markdown] tags=["published-only"]
# *With the book's settings, we found this:*
#
# **What it misses.** It is furthest behind on the day of a sudden change, when nothing has resolved since and
# it can only keep its old weights or fall back on an average. It is also slow to see a broken feed. And where
# a change is gradual, it sometimes forgets too much or too little.

# %% [markdown]
# ## Exercises
#
# **1.** In the small model, which memory is best 100 questions after the change? And 500 after? Guess, then
# open the solution.

# %% tags=["solution"]
for since in (100, 500):
    by_memory = {memory: regret(since, memory) for memory in range(20, 401 + since, 20)}
    print(f"{since} questions after the change, the best memory is {min(by_memory, key=by_memory.get)}")

# %% [markdown]
# **2.** A change of sources shows before any outcome does. In the small model, find who has left the group
# from the forecasts on 30 open questions.

# %% tags=["solution"]
# The outcome moves equally skilled forecasters alike, so it cancels when we subtract one from another.
for when, said in {"Before": before[0], "Now": signals[:30]}.items():
    apart = (said - np.median(said, axis=1, keepdims=True)).std(axis=0)
    print(f"{when}, distances from the median are {apart.round(1)}: column {apart.argmax()} stands alone")

# %% [markdown]
# ## Two years of solar flares
#
# Real crowds have no oracle, but we can watch what the pool makes of one. Agencies and algorithms forecast
# each day whether there will be a flare of class C1.0 or above. At each date we fit `CrowdPool` to the days
# so far, and read off the count and the weights. This is exploratory: [the record](real.ipynb) was in view
# while we designed the pool.

# %% tags=["needs-public-data"]
flares = read_panel(load("solar-flares-c1"))
counts, weights = over_time(flares, steps)

# %% tags=["hide-input"]
glue_figure(
    "drift_flares",
    timeline(counts, weights),
    alt="The solar-flare forecasters through two years: above, the number of independent opinions; below, "
    "each forecaster's weight.",
)
source = DATA_SETS["solar-flares-c1"]
display(Markdown(f"<small>Data. {source.title}: {source.credit}.</small>"))

# %% [markdown] tags=["published-only:pools"]
# *With the book's settings, we found this:*
#
# **What moved.** NICT, which only ever says yes or no, has the largest weight for most of the first year, and
# NOAA for most of the second. The count is mostly near two, and three times above three. Once the pool
# decides that the crowd has changed, it learns mostly from the days since. So one date's count deserves its
# wide interval, and one date's weights can be far out, as ASSA's once is.
