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
# # Scorecard
#
# Here is every number that the study printed, beside the one just computed. A value agrees when ours, rounded
# to the same digits, is the same. The published values are used on this page and nowhere else, and a single
# disagreement stops the book from building. Rows use the ledger's names: `scalar` is the learned discount,
# `inferred_groups` the learned groups, `independent` the plain sum and `arithmetic_mean` the mean. Logits are
# log odds.
#
# If you have changed a file in `configs/`, the values that depend on it are shown but not compared.

# %% tags=["parameters"]
configs = [
    "production-primary-v1.yml",
    "exploratory-stress-*.yml",
    "source-inference-primary-v1.yml",
    "source-inference-sensitivity-*.yml",
]

# %% tags=["injected-parameters"]
# Set in configs/notebooks/scorecard.yml
configs = [
    "production-primary-v1.yml",
    "exploratory-stress-*.yml",
    "source-inference-primary-v1.yml",
    "source-inference-sensitivity-*.yml",
]


# %% tags=["hide-input"]
from crowdworth.book.glue import glue_run_status, glue_table, glue_values
from crowdworth.book.phases import run_phases
from crowdworth.study.runs.scorecard import AGREES, CHANGED, require_agreement, scorecard

# %%
card = scorecard(run_phases(*configs))
require_agreement(card)

agreeing = (card["verdict"] == AGREES).sum()
print(f"{agreeing} of {len(card)} published values reproduced")

# %% tags=["remove-input"]
glue_values(agreeing=agreeing, total=len(card))
glue_run_status(CHANGED not in set(card["verdict"]), "Some published values could not be compared.")

places = (card["phase"] + " " + card["condition"]).str.strip().replace("", "worked examples")
for at, (place, rows) in enumerate(card.groupby(places, sort=False)):
    shown = rows[["quantity", "published", "ours", "verdict"]].rename(columns=str.capitalize)
    shown[["Published", "Ours"]] = shown[["Published", "Ours"]].replace("-", "−", regex=True)
    glue_table(f"scorecard_{at}", shown.rename(columns={"Quantity": place.replace("*", r"\*")}))
