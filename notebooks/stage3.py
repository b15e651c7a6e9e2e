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

# %% [markdown] tags=["rests-on:stage3", "rests-on:grid"]
# # Stage 3: learning the groups
#
# The oracle wins because it knows who shares a source. Can a history of forecasts and outcomes reveal that?
#
# *As shipped, this chapter repeats the study's follow-up, which was designed after stage 2 and frozen before
# its own test questions were drawn.*
#
# The first five parameters set the crowd that we fit by hand. The next two name files in `configs/`, and
# `seed`, if set, replaces their seeds.

# %% tags=["parameters"]
partition = [5, 3, 1, 1]
overlap = 0.6
strength = 0.5
questions = 400
lesson_seed = 3
primary_config = "source-inference-primary-v1.yml"
sensitivity_configs = "source-inference-sensitivity-*.yml"
seed = None

# %% tags=["remove-cell"]
import matplotlib.pyplot as plt

from crowdworth.book.glue import glue_figure, glue_table, glue_values, show
from crowdworth.book.phases import glue_contrast, glue_design, run_phases
from crowdworth.book.study_tables import (
    contrast_table,
    gate_table,
    gates_passed,
    glue_appendix,
    recovery_table,
    score_table,
)
from crowdworth.figures.grids import regret_map
from crowdworth.figures.repetitions import gates, small_sample_failures
from crowdworth.figures.style import INK, MUTED, use_style
from crowdworth.figures.theory import correlation_maps
from crowdworth.pools.catalogue import COLOURS
from crowdworth.runs.results import Results
from crowdworth.study.learners import fit_discount

use_style()

# %%
import numpy as np
from scipy.sparse.csgraph import connected_components

from crowdworth import Crowd, SourceGroups
from crowdworth.study.learners import fit_groups, fit_multiplier

# %% [markdown]
# ## Sign
#
# Take a crowd, and forget that we know its groups.
#
# Two forecasters with nothing in common still tend to agree, since both lean toward the truth. Once a
# question has resolved, that part can be taken out: multiply its log odds by $+1$ if the answer was yes and
# by $-1$ if it was no. The lean becomes a constant, and constants do not correlate.

# %%
crowd = Crowd(partition, overlap, strength)
train, outcomes = crowd.simulate(lesson_seed, questions)

signed = train * (2 * outcomes[:, None] - 1)
raw = np.corrcoef(train.T)
correlations = np.corrcoef(signed.T)

# %% tags=["remove-input"]
figure, panels = plt.subplots(1, 2)
for axes, title, matrix in zip(panels, ["Raw", "Signed"], [raw, correlations], strict=True):
    image = axes.imshow(matrix, cmap="RdBu_r", vmin=-1, vmax=1)
    axes.set(title=title, xlabel="Forecaster")
figure.colorbar(image, ax=panels, label="Correlation")
show(alt="The forecasters' correlation matrix, before and after signing by the outcome.")

# %% [markdown]
# ## Link
#
# Chance alone gives strangers a correlation of about $\pm 1/\sqrt{M}$ over $M$ questions, and the more pairs
# there are, the further the luckiest strays. The study's threshold allows for both. Exact copies are
# always linked, and everyone joined by a chain of links is a group.

# %%
m, n = train.shape
threshold = min(1, np.sqrt(2 * np.log(n * (n - 1) / 0.05) / (m - 1)))
copies = (train[:, :, None] == train[:, None, :]).all(axis=0)
linked = (correlations > threshold) | copies
_, groups = connected_components(linked)
print("found", groups)
print("true ", crowd.groups)

# %% tags=["remove-input"]
plt.hist(correlations[np.triu_indices(n, 1)], bins=40, color=MUTED)
plt.axvline(threshold, linestyle="--", color=INK, label="Threshold")
plt.gca().set(xlabel="Signed correlation", ylabel="Pairs of forecasters")
plt.legend()
show(alt="A histogram of the pairs' signed correlations, with the threshold marked.")

# %% [markdown]
# ## Weigh
#
# The mean correlation within groups estimates the overlap. With that and the groups' sizes we can copy the
# oracle's formula. A last multiplier is fitted to the weighted sum just as [stage 1](stage1.ipynb) fitted its
# discount.

# %%
together = np.triu(groups[:, None] == groups, 1)
estimate = correlations[together].mean().clip(0, 1) if together.any() else 0
weights = 1 / (1 + (np.bincount(groups)[groups] - 1) * estimate)
multiplier = fit_multiplier(train @ weights, outcomes)
print(f"estimated overlap {estimate:.3f}, multiplier {multiplier:.3f}")

# %% tags=["remove-input"]
plt.bar(range(n), multiplier * weights, color=COLOURS["inferred_groups"], label="Learned groups")
plt.plot(crowd.weights, "o", color=COLOURS["oracle"], label="Oracle")
plt.axhline(fit_discount(train, outcomes), color=COLOURS["scalar"], label="Learned discount")
plt.gca().set(xlabel="Forecaster", ylabel="Weight", xticks=range(n))
plt.legend()
show(alt="Each forecaster's learned weight as a bar, the oracle's as a dot, and one discount as a line.")

# %% [markdown]
# The library's `fit_groups` takes the same three steps. It also copes with gaps and with constant columns.
# `SourceGroups` wraps it as an estimator.

# %%
fit = fit_groups(train, outcomes)
assert np.allclose(fit.correlations, correlations)
assert np.array_equal(fit.groups, groups)

pool = SourceGroups(log_odds=True).fit(train, outcomes)
assert np.allclose(pool.decision_function(train), multiplier * train @ weights)

# %% [markdown]
# ## The test
#
# Now at full scale, with a fresh fit in every repetition.

# %% tags=["remove-input"]
primary = run_phases(primary_config, seed=seed, part="stage3")
cell = primary.cells[0]
print(cell.crowd)
print(f"{cell.config.repetitions} repetitions: {cell.config.train} to train on, {cell.config.test} to test")

# %% tags=["remove-input"]
glue_table("primary_scores", score_table(cell))

# %% [markdown]
# The study set two *gates* to pass: beat the learned discount, and come within a stated distance of the
# oracle.

# %% tags=["remove-input"]
glue_table("primary_gates", gate_table(cell, digits=6), digits=6)
glue_figure(
    "gates",
    gates(cell),
    alt="For each gate, the differences in log loss, their mean and interval, and the gate's line.",
)

# %% [markdown]
# Scores say that a method is better, but not why. These figures say whether the groups were found, and what
# became of the questions on which the discount pointed the other way from the oracle.

# %% tags=["remove-input"]
glue_table("primary_recovery", recovery_table(cell))

# %% tags=["remove-cell"]
first, resolved = cell.sample(repetition=0, split="train")
matrices = {
    "Raw log odds": np.atleast_2d(np.corrcoef(first.T)),
    "Signed by the outcome": fit_groups(first, resolved).correlations,
}
glue_figure(
    "correlations",
    correlation_maps(matrices),
    alt="Two correlation matrices of the same forecasters, before and after signing by the outcome.",
)

# %% [markdown]
# ## Other crowds, and less history
#
# A grid tries other crowds and shorter records. Its numbers describe; no claim rests on any one of them.
# Squares show regret in thousandths of a nat.

# %% tags=["remove-input"]
grid = run_phases(sensitivity_configs, seed=seed, part="grid")
print("{cells} cells, {fits:,} fits, {test_questions:,} test questions".format(**grid.counts()))

# %% tags=["remove-input"]
regrets = grid.table("methods")
glue_figure(
    "sensitivity_map",
    regret_map(
        {
            "Learned discount": regrets.query("method == 'scalar'"),
            "Learned groups": regrets.query("method == 'inferred_groups'"),
        }
    ),
    alt="Heat maps of regret by partition, overlap and training size, for the discount and for the groups.",
)

# %% [markdown]
# With a short history there are two ways to go wrong: find the wrong groups, or find the right ones and then
# fit a poor multiplier. The saved fits show which happened.

# %% tags=["remove-input"]
split = grid.nearest(partition=(4, 3, 2, 1), overlap=0.5, train=100)
shrunk = grid.nearest(partition=(9, 1), overlap=1, train=100)
for example in (split, shrunk):
    by_repetition = example.differences("inferred_groups", "oracle")
    worst = example.table("fits").iloc[by_repetition.idxmax()]
    print(f"{example.condition}: {example.diagnostics['exact_recoveries']:.0f} fits found the groups exactly")
    print(f"  the worst is repetition {worst['repetition']}, with a regret of {by_repetition.max():.6f}")
    print(f"  its groups are {worst['groups']}, and its multiplier {worst['alpha']:.5f}")

glue_figure(
    "failures",
    small_sample_failures(split, shrunk),
    alt="Regret against the fitted multiplier for each repetition of two cells with little history.",
)

# %% tags=["remove-cell"]
found = cell.diagnostics
glue_design("cell", cell)
glue_contrast("regret", cell, "inferred_groups", "oracle")
glue_contrast("scalar_regret", cell, "scalar", "oracle")
glue_values(
    **found.drop("gap_closed"),
    gap_closed="undefined" if found["gap_status"] == "undefined" else f"{found['gap_closed']:.2%}",
    verdict=gates_passed(cell.table("gates")["passed"]),
    scalar_opposite_share=found["scalar_opposite"] / cell.test_questions,
    groups_opposite_share=found["groups_opposite"] / cell.test_questions,
    ties=found["scalar_ties"] + found["groups_ties"],
    **{f"grid_{name}": count for name, count in grid.counts().items()},
    **{f"all_{name}": count for name, count in Results(primary.phases + grid.phases).counts().items()},
)

# %% [markdown]
# These are the cells that the study discusses. A negative difference is a win for the learned groups.

# %% tags=["remove-input"]
discussed = {
    "split": (split, "inferred_groups", "oracle"),
    "split_gain": (split, "inferred_groups", "scalar"),
    "longer": (grid.nearest((4, 3, 2, 1), overlap=0.5, train=400), "inferred_groups", "oracle"),
    "longest": (grid.nearest((4, 3, 2, 1), overlap=0.5, train=2000), "inferred_groups", "oracle"),
    "shrunk": (shrunk, "inferred_groups", "oracle"),
    "control": (grid.nearest((5, 5), overlap=0.5, train=2000), "inferred_groups", "scalar"),
    "lucky": (grid.nearest((4, 3, 2, 1), overlap=0.9, train=400), "inferred_groups", "oracle"),
}
glue_table("discussed_cells", contrast_table(discussed.values(), digits=6))
print(f"Cells without overlap in which no fit linked anyone: {len(grid.all_singletons())}")
print(
    "With the test above: {fits:,} fits, {questions:,} training and test questions, "
    "{predictions:,} predictions".format(**Results(primary.phases + grid.phases).counts())
)

# %% tags=["remove-cell"]
for name, contrast in discussed.items():
    glue_design(name, contrast[0])
    glue_contrast(name, *contrast)

shrunk_regrets = shrunk.differences("inferred_groups", "oracle")
glue_values(
    split_recoveries=split.diagnostics["exact_recoveries"],
    shrunk_recoveries=shrunk.diagnostics["exact_recoveries"],
    shrunk_estimate=shrunk.diagnostics["overlap_estimate"],
    worst_repetition=shrunk_regrets.idxmax(),
    worst_regret=shrunk_regrets.max(),
    worst_alpha=shrunk.table("summaries")["alpha"][shrunk_regrets.idxmax()],
    no_overlap_cells=sum(example.crowd.overlap == 0 for example in grid.cells),
    singleton_cells=len(grid.all_singletons()),
)
glue_appendix("primary", primary)
glue_appendix("sensitivity", grid)

# %% [markdown]
# [The appendix](../appendix/sensitivity.md) has every cell and every fit.
#
# ## Exercises
#
# **1.** What is the raw correlation of two forecasters who share nothing?

# %% tags=["solution"]
# Their log odds have covariance 4a⁴, from the outcome, and each has variance 4a⁴ + 4a².
# So it is a² / (1 + a²), which is near 1 for very good forecasters.
for a in (0.5, 1, 3):
    strangers, _ = Crowd((1, 1), overlap=0, strength=a).simulate(lesson_seed, questions=5000)
    print(f"strength {a:3}: formula {a**2 / (1 + a**2):.2f}, simulated {np.corrcoef(strangers.T)[0, 1]:.2f}")

# %% [markdown]
# **2.** Add 1 to every training log odds, as if everyone leaned toward yes, and fit again. What happens?

# %% tags=["solution"]
# Signing turns the common lean into +1 on some questions and -1 on others, for everyone at once. That looks
# like a shared source, and may link strangers. Signing relies on the symmetry between yes and no.
print("before", fit.groups)
print("after ", fit_groups(train + 1, outcomes).groups)
