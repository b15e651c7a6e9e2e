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
# # When the assumptions fail
#
# *This fourth stage is ours, not the study's. It has [a protocol](../appendix/protocol.md) of its own.*
#
# The study's learner assumes a tidy crowd, and [`CrowdPool`](crowdpool.ipynb) is built not to. Here we break
# its assumptions one at a time, and then together, and ask how far each method falls behind the exact answer.
# The parameters name files in `configs/`; `seed`, if set, replaces the config's seed.

# %% tags=["parameters"]
config = "stage4/assumptions-v3.yml"
lock = "locks/assumptions-v3.json"
superseded = "locks/assumptions-earlier-gates.csv"
seed = None

# %% tags=["hide-input"]
import pandas as pd

from crowdworth.book.audit import glue_frozen_status, lock_history, lock_status
from crowdworth.book.glue import glue_download, glue_figure, glue_table
from crowdworth.figures.assumptions import best_other_peers, regret_by_world
from crowdworth.pools.catalogue import LABELS
from crowdworth.robustness import stage4, verdicts
from crowdworth.robustness.frozen import Stage4
from crowdworth.shipped import CONFIGS

# %% [markdown]
# ## What was frozen
#
# The lock binds the worlds, the seed, the protocol, and what every pool predicts on a few fixed cases.

# %% tags=["nbval-ignore-output", "hide-input"]
trial = Stage4.load(CONFIGS / config, seed)
plan = trial.config
glue_frozen_status(lock, trial, "stage4")
glue_table("assumptions_lock", lock_history(lock))
print(lock_status(lock, [trial]))

# %% [markdown]
# ## The worlds
#
# Each world is the first, but for what it breaks. To add one, add an item under `worlds` in the config.

# %% tags=["hide-input"]
titles = {name: world.title for name, world in plan.cells.items()}
breaks = [world.breaks for world in plan.cells.values()]
glue_table("assumptions_worlds", pd.DataFrame({"World": titles.values(), "What it breaks": breaks}))

# %% [markdown]
# ## Regret
#
# Every world has an exact posterior, and a method's regret is its expected log loss above that. `CrowdPool`
# meets the study's learner and eight other peers. Five are usual rules, among them *extremizing*, which
# scales up the mean log odds. Three learn about each forecaster: a *ridge stack* (penalised logistic
# regression), *shrunk LDA* (linear discriminant analysis) and *greedy selection* (a team built one member at
# a time). The best of those eight is picked in hindsight, for each world and length of history, which no user
# could do.

# %%
regrets = stage4.regrets(plan)
summary = verdicts.summary(plan, regrets)
print(f"{plan.repetitions} repetitions of {plan.test:,} test questions; intervals at {plan.level:.2%}")

# %% tags=["hide-input"]
glue_figure(
    "assumptions_regret",
    regret_by_world(summary, titles),
    alt="Regret on a log scale, with intervals, of CrowdPool, the study's learner and the best other peer: "
    "a row for each world, and a panel for each length of history.",
)

# %% [markdown] tags=["published-only"]
# *With the book's settings, we found this:*
#
# **Where the study's learner breaks.** It takes gaps and a wide crowd in its stride. Anything that upsets the
# symmetry between yes and no is ruinous, because signing then makes strangers look related: see bias and the
# rare outcome. It has no answer to unequal skill or to guessers either, and in none of these does a longer
# history help.
#
# **Where `CrowdPool` holds.** With gaps, unequal skill, wrong confidence, bias, a rare outcome, a shared
# layer, unequal overlap or guessers, its regret is about a third of every peer's or less, and shrinks as the
# history grows. It also leads where sources overlap, though on the shorter history not by much.
#
# **Where it too fails.** With a short history of related questions it doubts a model that happens to be
# right, and the study's learner, which never doubts, is far ahead. Heavy tails are outside its model: it
# trails the study's learner on the shorter history, and leads on the longer. It also trails with a long
# history of rounded forecasts. These histories have no dates, so it cannot follow groups that change.
# Forecasters with no history cost something that no length of history repays. When everything breaks at once,
# it is level with the best peer.

# %% [markdown]
# The same regrets, in thousandths of a nat:

# %% tags=["hide-input"]
by_cell = summary.pivot(index=["world", "train"], columns="method", values="regret")
best = best_other_peers(summary).set_index(["world", "train"])
table = pd.DataFrame(
    {
        LABELS[verdicts.OURS]: 1000 * by_cell[verdicts.OURS],
        LABELS[verdicts.STUDYS]: 1000 * by_cell[verdicts.STUDYS],
        "Best other peer": 1000 * best["regret"],
        "Which": best["method"].map(LABELS),
    },
    index=best.index,
)
table = table.rename(index=titles, level="world").reset_index(names=["World", "History"])
glue_table("assumptions_regrets", table, digits=1)

# %% [markdown]
# ## The gates
#
# A gate is passed when its interval ends below a line that was set in advance. G1 and G2 are differences in
# nats, and show the comparison whose interval ends highest. G3 is a ratio. G1's line is the finest, so it
# rests on a longer run of the study's world, with only the two methods that it compares.

# %% tags=["hide-input"]
control = stage4.control_regrets(plan)
gates = verdicts.gates(plan, pd.concat([control, regrets[regrets["world"] != plan.control.name]]))
for train, count in control.groupby("train")["repetition"].nunique().items():
    print(f"G1: {count} repetitions with a history of {train}")
claims = {
    "G1": "keeps up with the study's learner in the study's world",
    "G2": "is never far behind any peer in a broken world",
    "G3": "typically has much less regret than the best peer",
}
deciders = (
    gates["world"].map(titles) + ", " + gates["train"].astype(str) + ": " + gates["against"].map(LABELS)
)
shown = gates[["estimate", "lower", "upper", "below", "passed"]].rename(columns=str.capitalize)
shown.insert(0, "Gate", [f"{gate}: CrowdPool {claims[gate]}" for gate in gates.index])
shown.insert(1, "Decided by", deciders.fillna("All broken worlds"))
glue_table("assumptions_gates", shown, digits=4)

# %% [markdown] tags=["published-only"]
# *With the book's settings, we found this:*
#
# **Two of the three gates pass.** G1 is decided: in the study's own world, `CrowdPool` costs nothing against
# the study's learner. G3 passes with room to spare. G2 fails clearly. In the table above `CrowdPool` is
# behind a peer in five cells of 34, and with related questions by 0.05 nats. So it is usually much better
# than the best alternative, and sometimes worse.

# %% [markdown]
# This is the protocol's third version, and these figures are a rerun on its seed with a rebuilt, simpler
# `CrowdPool`. The pool was designed with these worlds in view, so they flatter it. The table has each
# version's first run, with the pool as it then was. The first two had one world fewer. These estimates and
# intervals are stored, and not recomputed.

# %% tags=["hide-input"]
earlier = pd.read_csv(CONFIGS / superseded)
earlier["result"] = [
    f"{'passed' if row.passed else 'failed'}: {row.estimate:.4f} ({row.lower:.4f} to {row.upper:.4f})"
    for row in earlier.itertuples()
]
lines = earlier.pivot(index="version", columns="gate", values="result").replace("-", "−", regex=True)
glue_table("assumptions_earlier_gates", lines.reset_index(names="Version"))

# %% [markdown]
# ## Does the count's interval hold the truth?
#
# When forecasters are equally skilled and their noise has correlation $R$, the crowd is worth
# $\mathbf{1}^\top R^{-1}\mathbf{1}$ independent forecasts. We draw fresh histories, ask `CrowdPool` for an
# interval each time, and count how often it holds that number. No gate rests on this.

# %%
intervals = stage4.count_intervals(plan)
coverage = verdicts.coverage(intervals)
print(f"{plan.coverage.level:.0%} intervals, each from {plan.coverage.train} questions")

# %% tags=["hide-input"]
headings = {
    "world": "World",
    "truth": "True count",
    "estimate": "Mean estimate",
    "width": "Mean width",
    "intervals": "Intervals",
    "covered": "Share that hold it",
    "lower": "Its 95% interval: from",
    "upper": "to",
}
glue_table("assumptions_coverage", coverage.replace({"world": titles}).rename(columns=headings), digits=2)

# %% [markdown] tags=["published-only"]
# *With the book's settings, we found this:*
#
# In these three worlds the coverage is at the stated level, or a little above. They have strong sources and a
# long history. A weak source can be missed altogether. The count is then too high, and the interval reaches
# further below it than above.

# %% tags=["remove-cell"]
glue_download("assumptions_repetitions", regrets)
glue_download("assumptions_control", control)
glue_download("assumptions_summary", summary)
glue_download("assumptions_intervals", intervals)

# %% [markdown]
# Download {download}`every repetition <glued/assumptions_repetitions.csv>`,
# {download}`G1's longer run <glued/assumptions_control.csv>`,
# {download}`every method's means and intervals <glued/assumptions_summary.csv>`, or
# {download}`every interval for the count <glued/assumptions_intervals.csv>`.
