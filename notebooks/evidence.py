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
# # Evidence that a sceptic can check
#
# *This chapter is ours. It holds our reproduction to the study's rules of evidence.*
#
# Why believe a number in this book? A sceptic might suspect that the design was adjusted after the results
# were in, that awkward cases were dropped, or simply that the code is wrong. A lock, a ledger and a verifier
# answer one doubt each.

# %% tags=["parameters"]
configs = [
    "production-primary-v1.yml",
    "exploratory-stress-*.yml",
    "source-inference-primary-v1.yml",
    "source-inference-sensitivity-*.yml",
]
lock = "locks/study.json"

# %% tags=["hide-input"]
import json
from hashlib import sha256
from pathlib import Path
from tempfile import TemporaryDirectory

import pandas as pd

from crowdworth.book.audit import lock_history, lock_status, verified
from crowdworth.book.glue import glue_table
from crowdworth.book.phases import load_designs, results_folder, run_phases
from crowdworth.runs.runner import run
from crowdworth.verifier import verify

# %% [markdown]
# ## The lock
#
# A [lock](../manual/freeze.md) is a dated list of hashes: of the configs, the protocols, and the code that
# decides results. **Our lock for the three published stages was made after their results were known**, since
# we had read the study. It shows what has changed since, and cannot show that anything was predicted. Only
# the study's own locks speak to that.

# %% tags=["nbval-ignore-output", "remove-input"]
glue_table("study_lock", lock_history(lock))
print(lock_status(lock, load_designs(*configs)))

# %% [markdown]
# ## The ledger
#
# Nothing is summarised away. The [ledger](../manual/ledger.md) has every training and test question, with its
# address in the random streams, and every prediction. These are the same files that the other chapters read.

# %%
results = run_phases(*configs)
rows = results.cells[0].rows(repetition=0, split="test")

# %% tags=["remove-input"]
glue_table("ledger_rows", rows[["condition", "question", "outcome", "scalar", "oracle"]].head(3))

# %% [markdown]
# ## The verifier
#
# The [verifier](../manual/verify.md) is a second program. It was written from the study's description and the
# file format, without sight of the first, and shares no code with it. It draws every question again with
# Python's own `random`, and recomputes every fit, prediction, score, interval and gate. If it finds a
# difference, this book does not build.

# %%
checked = verified(results, receipts=results_folder())

# %% tags=["remove-input"]
counts = ["fits", "rows", "predictions", "intervals", "gates"]
glue_table(
    "receipts_by_stage", checked.groupby("stage", as_index=False)[counts].sum().rename(columns=str.capitalize)
)
glue_table("receipts", checked[["phase", *counts, "passed"]].rename(columns=str.capitalize))

# %% [markdown]
# ## Would it notice?
#
# A check that cannot fail proves nothing. So run the small pilot, improve one score in the seventh decimal
# place, and cover our tracks by updating the checksum.

# %%
with TemporaryDirectory() as scratch:
    (pilot,) = run(load_designs("source-inference-development-v1.yml"), scratch, jobs=1)
    scores_file, manifest_file = Path(scratch, pilot, "scores.csv"), Path(scratch, pilot, "manifest.json")

    scores = pd.read_csv(scores_file)
    scores.loc[4, "log_loss"] -= 1e-7
    scores.to_csv(scores_file, index=False)
    manifest = json.loads(manifest_file.read_text())
    manifest["files"]["scores.csv"] = sha256(scores_file.read_bytes()).hexdigest()
    manifest_file.write_text(json.dumps(manifest))

    receipt = verify([Path(scratch)], jobs=1)

print("passed:", receipt.passed)
print(str(receipt.failures[0]).split("stored")[0].rstrip(":, "))

# %% [markdown]
# ## What a receipt proves
#
# **It shows** that every declared cell and repetition is there, once. The questions are the ones that the
# seeds dictate, and training and test streams are apart. Each fit is what the training forecasts and outcomes
# alone produce, so no peek at test outcomes or true groups has changed it. And every number downstream
# follows.
#
# **It does not show** that the config was chosen before the results were seen, or that other seeds were never
# tried. Two programs can share a misreading of one description, which is why the [scorecard](scorecard.ipynb)
# compares with the author's numbers too. It does not show that the intervals cover as often as they claim, or
# that any real crowd resembles the model. And a receipt is only a file, which anyone could write: the
# evidence is that you can make your own, with `crowdworth verify`.
