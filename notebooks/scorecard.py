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

# %% [markdown]
# # Scorecard
#
# Here is every number that the study printed, beside the one just computed. A value agrees when ours, rounded
# to the same digits, is the same. The published values are used on this page and nowhere else, and a single
# disagreement stops the book from building. Each table's heading gives its cell: the sizes of the groups, the
# overlap, and the number of training questions.
#
# If you have changed a file in `configs/`, the values that depend on it are shown but not compared.

# %% tags=["parameters"]
configs = [
    "production-primary-v1.yml",
    "exploratory-stress-*.yml",
    "source-inference-primary-v1.yml",
    "source-inference-sensitivity-*.yml",
]

# %% tags=["hide-input"]
from crowdworth.book.glue import glue_run_status, glue_values
from crowdworth.book.phases import PARTS, run_phases
from crowdworth.book.scorecard_tables import agreement, glue_scorecard
from crowdworth.runs.scorecard import CHANGED, require_agreement, scorecard

# %%
results = run_phases(*configs)
card = scorecard(results)
require_agreement(card)
print(agreement(card))

# %% tags=["remove-cell"]
glue_values(agreement=agreement(card))
glue_run_status(CHANGED not in set(card["verdict"]), "Some published values could not be compared.")

# %% [markdown]
# ## The worked examples
#
# Computed in [The model](model.ipynb).

# %% tags=["remove-input"]
glue_scorecard("examples", card, results, "")

# %% [markdown]
# ## Stage 1
#
# Computed in [Stage 1: learning one discount](stage1.ipynb#every-repetition).

# %% tags=["remove-input"]
glue_scorecard("stage1", card, results, PARTS["stage1"])

# %% [markdown]
# ## Stage 2
#
# Computed in [Stage 2: looking for the failure](stage2.ipynb#the-map).

# %% tags=["remove-input"]
glue_scorecard("stage2", card, results, PARTS["stage2"])

# %% [markdown]
# ## Stage 3
#
# Computed in [Stage 3: learning the groups](stage3.ipynb#the-test).

# %% tags=["remove-input"]
glue_scorecard("stage3", card, results, PARTS["stage3"])

# %% [markdown]
# ## Stage 3's grid
#
# Computed in [the same notebook](stage3.ipynb#other-crowds-and-less-history).

# %% tags=["remove-input"]
glue_scorecard("grid", card, results, PARTS["grid"])

# %% [markdown]
# ## Stage 3 and its grid together
#
# Counted in [the same notebook](stage3.ipynb#other-crowds-and-less-history).

# %% tags=["remove-input"]
glue_scorecard("together", card, results, "source-inference-[*]")
