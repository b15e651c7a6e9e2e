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

# %% [markdown] tags=["rests-on:stage2"]
# # Stage 2: looking for the failure
#
# Where does one learned discount stop being enough?
#
# *As shipped, this chapter repeats the study's exploratory sweep, which was designed after stage 1's result
# was known. It maps; it does not test.*
#
# The first five parameters set the crowd that we work through by hand. `configs` matches the sweep's files in
# `configs/`, and `seed`, if set, replaces their seeds.

# %% tags=["parameters"]
partition = [9, 1]
overlap = 0.9
strength = 0.5
questions = 20000
lesson_seed = 2
configs = "exploratory-stress-*.yml"
seed = None

# %% tags=["remove-cell"]
import matplotlib.pyplot as plt

from crowdworth.book.glue import glue_figure, glue_table, glue_values, show
from crowdworth.book.phases import glue_contrast, glue_design, run_phases
from crowdworth.book.study_tables import contrast_table, glue_appendix, score_table
from crowdworth.figures.grids import regret_by_training_size, regret_map
from crowdworth.figures.style import use_style
from crowdworth.figures.theory import wrong_way_plane
from crowdworth.pools.catalogue import COLOURS

use_style()

# %%
import numpy as np

from crowdworth import Crowd
from crowdworth.study.exact import scalar_floor, wrong_way_chance

# %% [markdown]
# ## Several sources by hand
#
# [The simulator](model.ipynb) needs one change: each group gets a shared error of its own. The *partition*
# lists the groups' sizes. If nine forecasters draw on one source and a tenth on another, we write 9+1.

# %%
group = np.repeat(np.arange(len(partition)), partition)

rng = np.random.default_rng(lesson_seed)
outcomes = rng.integers(2, size=questions)
sources = rng.standard_normal((questions, len(partition)))
own = rng.standard_normal((questions, len(group)))
z = 2 * outcomes - 1
noise = np.sqrt(overlap) * sources[:, group] + np.sqrt(1 - overlap) * own
forecasts = 2 * strength * (strength * z[:, None] + noise)

# %% [markdown]
# The groups are independent, so their evidence adds, and each is divided by its own $1+(k-1)\rho$. The more
# the overlap, the closer a whole group comes to counting as one forecaster.

# %%
weights = 1 / (1 + (np.array(partition)[group] - 1) * overlap)
oracle = forecasts @ weights
summed = forecasts.sum(axis=1)
print(f"groups of {partition} count as {np.bincount(group, weights).round(2)}")

crowd = Crowd(partition, overlap, strength)
assert np.allclose(forecasts, crowd.simulate(lesson_seed, questions)[0])
assert np.allclose(oracle, crowd.posterior(forecasts))


# %% [markdown]
# Now try every discount, as a learner with endless data could, and compare the best with the oracle.


# %%
def loss(log_odds):
    return np.logaddexp(0, -z * log_odds).mean()


betas = np.linspace(0, min(1, 3 * weights.mean()), 101)
losses = [loss(beta * summed) for beta in betas]

# %% tags=["remove-input"]
plt.plot(betas, losses, color=COLOURS["scalar"], label="The sum, discounted")
plt.axhline(loss(oracle), linestyle="--", color=COLOURS["oracle"], label="The oracle")
plt.gca().set(xlabel="Discount β", ylabel="Log loss")
plt.legend()
show(alt="Log loss against the discount, with the oracle's loss as a level line.")

# %% [markdown]
# Any distance from the curve's lowest point down to the line is a *floor* under the discount's regret. There
# is one whenever the sum can point the wrong way, because a discount keeps the sum's sign. The library
# calculates both figures without simulating, and ours should differ only by sampling error.

# %%
floor = min(losses) - loss(oracle)
wrong_way = np.mean(summed * oracle < 0)
print(f"simulated: floor {floor:z.3f} nats; the wrong way on {wrong_way:.1%} of questions")
print(f"exact:     floor {scalar_floor(crowd):z.3f} nats; the wrong way on {wrong_way_chance(crowd):.1%}")

assert np.isclose(floor, scalar_floor(crowd), atol=2 / np.sqrt(questions))
assert np.isclose(wrong_way, wrong_way_chance(crowd), atol=2 / np.sqrt(questions))

# %% [markdown]
# ## The map
#
# The sweep fits the discount for many crowds and lengths of record. Each square is one *cell* of it, and
# shows the learned discount's regret in thousandths of a nat.

# %% tags=["remove-input"]
results = run_phases(configs, seed=seed, part="stage2")
print("{cells} cells, {fits:,} fits, {test_questions:,} test questions".format(**results.counts()))

# %% tags=["remove-input"]
regrets = results.table("methods").query("method == 'scalar'")
split = regrets["partition"].str.contains("+", regex=False)
glue_figure(
    "stress_map",
    regret_map({"One source for everyone": regrets[~split], "A source for each group": regrets[split]}),
    alt="Heat maps of the learned discount's regret by crowd, overlap and training size.",
)

# %% [markdown]
# Regret has two possible causes. A badly estimated $\beta$ is cured by more questions. A pool of the wrong
# shape is not. Following a crowd as the training set grows tells the two apart.

# %% tags=["remove-input"]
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
# ## Where the sum goes wrong
#
# Plot what the large group says against what the rest say. Each pool is a line through the origin, with
# *yes* above it and to the right. Between the lines they disagree, and no choice of $\beta$ moves the sum's
# line at all.

# %% tags=["remove-input"]
tested, _ = uneven.sample(repetition=0, split="test")
glue_figure(
    "wrong_way",
    wrong_way_plane(uneven.crowd, tested),
    alt="Questions plotted by the large group's mean log odds and the lone forecaster's. Two wedges between "
    "the sum's line and the oracle's line hold the questions on which they disagree.",
)

# %% tags=["remove-input"]
opposite, margin = uneven.diagnostics[["sum_opposite", "opposite_margin"]]
opposite_share = opposite / uneven.test_questions
print(uneven.crowd)
print(f"opposite on {opposite:,} of {uneven.test_questions:,} questions ({opposite_share:.2%})")
print(f"there, the oracle is on average {margin:.3f} away from one half")
print(f"ties: {uneven.diagnostics['sum_ties']}")
glue_table("uneven_scores", score_table(uneven))
glue_table("uneven_floor", contrast_table([(uneven, "scalar", "oracle")], digits=5))

# %% [markdown]
# The *one-group formula* is given the true overlap, but applies it as though everyone shared one source. It
# is no oracle: knowing $\rho$ is of little use without knowing who shares with whom.
#
# ## The control
#
# Two equal groups call for equal weights, which one discount can supply.

# %% tags=["remove-input"]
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
    opposite_share=opposite_share,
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

# %% tags=["solution"]
# The exact weights must all be equal, so every group must have the same size.
for sizes in [(10,), (5, 5), (2, 2, 2, 2, 2), (6, 4), (4, 3, 2, 1), (9, 1)]:
    print(f"floor {scalar_floor(Crowd(sizes, overlap=0.9)):z.4f} for {sizes}")

# %% [markdown]
# **2.** Would letting $\beta$ exceed 1, or go negative, remove a floor?

# %% tags=["solution"]
# No. A larger one leaves the sum's line where it is. A negative one reverses every question, so it repairs
# the two wedges by spoiling the rest of the plane. The line has to turn, and that takes unequal weights.
best = min(np.linspace(-2, 2, 401), key=lambda beta: loss(beta * summed))
print(f"the best from -2 to 2 is {best:.2f}, with a regret of {loss(best * summed) - loss(oracle):z.3f}")
