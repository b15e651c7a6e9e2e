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
# # Stage 3: learning the groups
#
# *The study's follow-up, designed after stage 2 and frozen before its own test questions were drawn.*
#
# The oracle wins because it knows who shares a source. Can a history of forecasts and outcomes reveal that?
# The parameters name files in `configs/`; `seed`, if set, replaces their seeds.

# %% tags=["parameters"]
primary_config = "source-inference-primary-v1.yml"
sensitivity_configs = "source-inference-sensitivity-*.yml"
seed = None

# %% tags=["injected-parameters"]
# Set in configs/notebooks/stage3.yml
primary_config = "source-inference-primary-v1.yml"
sensitivity_configs = "source-inference-sensitivity-*.yml"
seed = None


# %% tags=["hide-input"]
import numpy as np

from crowdworth import SourceGroups
from crowdworth.book.glue import glue_figure, glue_table, glue_values
from crowdworth.book.phases import glue_contrast, glue_design, run_phases
from crowdworth.book.study_tables import gate_table, glue_appendix, score_table
from crowdworth.figures.grids import regret_map
from crowdworth.figures.repetitions import gates, small_sample_failures
from crowdworth.figures.theory import correlation_maps
from crowdworth.pools.correlation import pairwise_correlations
from crowdworth.study.runs.results import Results

# %%
primary = run_phases(primary_config, seed=seed)
cell = primary.cells[0]
train, outcomes = cell.sample(repetition=0, split="train")
print(cell.crowd, "with", len(train), "training questions")

# %% [markdown]
# ## Agreement is not overlap
#
# Two forecasters with nothing in common still tend to agree, since both lean toward the truth. Once a
# question has resolved, that part can be taken out: multiply its log odds by $+1$ if the answer was yes and
# by $-1$ if it was no. The lean becomes a constant, and constants do not correlate.

# %%
raw, _ = pairwise_correlations(train)
signed, _ = pairwise_correlations(train * (2 * outcomes[:, None] - 1))
print(f"first with last forecaster: raw {raw[0, -1]:.2f}, signed {signed[0, -1]:.2f}")
glue_figure(
    "correlations",
    correlation_maps({"Raw log odds": raw, "Signed by the outcome": signed}),
    alt="Two correlation matrices of the same forecasters, before and after signing by the outcome.",
)

# %% [markdown]
# ## One fit
#
# `SourceGroups` links the pairs whose signed correlation is above a threshold, and calls everyone joined by a
# chain of links a group. It estimates one overlap, turns group sizes into weights, and fits a last
# multiplier.

# %%
pool = SourceGroups(log_odds=True).fit(train, outcomes)
print(f"threshold {pool.threshold_:.3f}, overlap {pool.overlap_:.3f}, multiplier {pool.multiplier_:.3f}")
print("groups       ", pool.groups_)
print("weights      ", np.round(pool.weights_, 3))
print("exact weights", np.round(cell.crowd.weights, 3))

# %% [markdown]
# ## The frozen test
#
# Two gates were set in advance: beat the learned discount, and come within a stated distance of the oracle.

# %%
glue_table("primary_scores", score_table(cell))
glue_table("primary_gates", gate_table(cell, digits=6), digits=6)

# %%
glue_figure(
    "gates",
    gates(cell),
    alt="For each gate, the differences in log loss, their mean and interval, and the gate's line.",
)

# %% [markdown]
# ## Other crowds, and less history
#
# The same frozen plan includes a grid. Its numbers describe; no claim rests on any one of them. Squares show
# regret in thousandths of a nat.

# %%
grid = run_phases(sensitivity_configs, seed=seed)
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

# %%
split = grid.nearest(partition=(4, 3, 2, 1), overlap=0.5, train=100)
shrunk = grid.nearest(partition=(9, 1), overlap=1, train=100)
for example in (split, shrunk):
    worst = example.differences("inferred_groups", "oracle").idxmax()
    fit = example.table("fits").iloc[worst]
    print(f"{example.condition}, repetition {worst}: groups {fit['groups']}, multiplier {fit['alpha']:.5f}")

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
    verdict=f"{cell.table('gates')['passed'].sum()} of the {len(cell.table('gates'))}",
    threshold=pool.threshold_,
    scalar_opposite_share=found["scalar_opposite"] / cell.test_questions,
    groups_opposite_share=found["groups_opposite"] / cell.test_questions,
    ties=found["scalar_ties"] + found["groups_ties"],
    **{f"grid_{name}": count for name, count in grid.counts().items()},
    **{f"all_{name}": count for name, count in Results(primary.phases + grid.phases).counts().items()},
)

# %% tags=["remove-cell"]
for name, example, against in [
    ("split", split, "oracle"),
    ("longer", grid.nearest((4, 3, 2, 1), overlap=0.5, train=400), "oracle"),
    ("longest", grid.nearest((4, 3, 2, 1), overlap=0.5, train=2000), "oracle"),
    ("shrunk", shrunk, "oracle"),
    ("control", grid.nearest((5, 5), overlap=0.5, train=2000), "scalar"),
    ("lucky", grid.nearest((4, 3, 2, 1), overlap=0.9, train=400), "oracle"),
]:
    glue_design(name, example)
    glue_contrast(name, example, "inferred_groups", against)

shrunk_regrets = shrunk.differences("inferred_groups", "oracle")
glue_contrast("split_gain", split, "inferred_groups", "scalar")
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
#
# <details><summary>Solution</summary>
#
# Their log odds have covariance $4a^4$, from the outcome, and each has variance $4a^4 + 4a^2$. The
# correlation is $a^2/(1+a^2)$: one fifth at $a = 1/2$, and near 1 for very good forecasters.
#
# </details>
#
# **2.** Add 1 to every training log odds, as if everyone leaned toward yes, and fit again. What happens?
#
# <details><summary>Solution</summary>
#
# Signing turns the common lean into $+1$ on some questions and $-1$ on others, for everyone at once. That
# looks like a shared source, and `SourceGroups(log_odds=True).fit(train + 1, outcomes).groups_` puts the
# lone forecaster in with the rest. Signing relies on the model's symmetry between yes and no.
#
# </details>
