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
# # Stage 2: looking for the failure
#
# *The study's exploratory sweep, designed after stage 1's result was known. It maps; it does not test.*
#
# Where does one learned discount stop being enough? `configs` matches the sweep's files in `configs/`, and
# `seed`, if set, replaces their seeds.

# %% tags=["parameters"]
configs = "exploratory-stress-*.yml"
seed = None

# %% tags=["injected-parameters"]
# Set in configs/notebooks/stage2.yml
configs = "exploratory-stress-*.yml"
seed = None


# %% tags=["hide-input"]
from crowdworth.book.glue import glue_figure, glue_table, glue_values
from crowdworth.book.phases import glue_contrast, glue_design, run_phases
from crowdworth.book.study_tables import glue_appendix, score_table
from crowdworth.figures.grids import regret_by_training_size, regret_map
from crowdworth.figures.theory import wrong_way_plane

# %%
results = run_phases(configs, seed=seed)
print("{cells} cells, {fits:,} fits, {test_questions:,} test questions".format(**results.counts()))

# %% [markdown]
# ## The map
#
# Each square is one cell of the sweep, and shows the learned discount's regret in thousandths of a nat. A
# crowd written 9+1 has two sources, one for nine forecasters and one for the tenth.

# %%
regrets = results.table("methods").query("method == 'scalar'")
split = regrets["partition"].str.contains("+", regex=False)
glue_figure(
    "stress_map",
    regret_map({"One source for everyone": regrets[~split], "A source for each group": regrets[split]}),
    alt="Heat maps of the learned discount's regret by crowd, overlap and training size.",
)

# %% [markdown]
# Regret has two possible causes. A badly estimated $\beta$ is cured by more questions. A pool of the wrong
# shape is not. Following three crowds as the training set grows tells the two apart.

# %%
uneven = results.nearest(partition=(9, 1), overlap=0.9, train=5000)
even = results.nearest(partition=(5, 5), overlap=0.9, train=5000)

against_oracle = results.table("contrasts").query("metric == 'log_loss' and against == 'oracle'")
same_setting = against_oracle.query(
    "true_overlap == @uneven.crowd.overlap and strength == @uneven.crowd.strength"
)
glue_figure(
    "scalar_floor",
    regret_by_training_size(same_setting),
    alt="The learned discount's regret against training size, with a line and a band for each partition.",
)

# %% [markdown]
# ## Why there is a floor
#
# The discount sees only the sum $\sum_i \ell_i$, and $\beta \ge 0$ keeps its sign. The oracle gives the nine
# together hardly more weight than the one. Plot what the nine say against what the one says: each pool is a
# line through the origin, with *yes* above it and to the right. Between the lines they disagree, and no
# choice of $\beta$ moves the sum's line at all.

# %%
forecasts, _ = uneven.sample(repetition=0, split="test")
glue_figure(
    "wrong_way",
    wrong_way_plane(uneven.crowd, forecasts),
    alt="Questions plotted by the large group's mean log odds and the lone forecaster's. Two wedges between "
    "the sum's line and the oracle's line hold the questions on which they disagree.",
)

# %%
opposite, margin = uneven.diagnostics[["sum_opposite", "opposite_margin"]]
print(f"opposite on {opposite} of {uneven.test_questions} questions; ties: {uneven.diagnostics['sum_ties']}")
print(f"there, the oracle is on average {margin:.3f} away from one half")
glue_table("uneven_scores", score_table(uneven))

# %% [markdown]
# The *one-group formula* is given the true overlap, but applies it as though everyone shared one source. It
# is no oracle: knowing $\rho$ is of little use without knowing who shares with whom.
#
# ## The control
#
# Two equal groups call for equal weights, which one discount can supply.

# %%
print(even.crowd)
glue_table("even_scores", score_table(even))

# %% tags=["remove-cell"]
glue_design("uneven", uneven)
glue_design("even", even)
glue_contrast("floor", uneven, "scalar", "oracle")
glue_values(
    **results.counts(),
    fewest_fits=min(cell.config.repetitions for cell in results.cells),
    most_fits=max(cell.config.repetitions for cell in results.cells),
    uneven_scalar=uneven.score("scalar"),
    uneven_oracle=uneven.score("oracle"),
    uneven_mean=uneven.score("arithmetic_mean"),
    even_scalar=even.score("scalar"),
    even_oracle=even.score("oracle"),
    opposite=opposite,
    opposite_share=opposite / uneven.test_questions,
    margin=margin,
)
glue_appendix("stress", results)

# %% [markdown]
# The cells of one config file (a *phase*) reuse the same random draws, so neighbouring squares on the map are
# not separate confirmations. [The appendix](../appendix/stress.md) has every cell.
#
# ## Exercises
#
# **1.** For which partitions is some single discount exactly right, at a given overlap above zero?
#
# <details><summary>Solution</summary>
#
# The exact weights $1/(1+(k-1)\rho)$ must all be equal, so every group must have the same size $k$.
#
# </details>
#
# **2.** Would letting $\beta$ exceed 1, or go negative, remove the floor?
#
# <details><summary>Solution</summary>
#
# No. A larger $\beta$ leaves the sum's line where it is. A negative one reverses every question, so it
# repairs the two wedges by spoiling the rest of the plane. The line has to turn, and that takes unequal
# weights.
#
# </details>
