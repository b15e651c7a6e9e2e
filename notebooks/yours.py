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

# %% [markdown] tags=["rests-on:pools"]
# # Your own crowd
#
# *This chapter is ours, not the study's.*
#
# Who is echoing whom, how many independent opinions do you have, and what should you believe? This notebook
# does what `crowdworth pool` does. With no `file` it uses the invented example. Running it on your own from
# a shell takes the book's tools, so in the source's folder:
#
# ```console
# $ pip install ".[book]"
# $ papermill notebooks/yours.ipynb mine.ipynb -p file forecasts.csv -p out pooled
# ```
#
# `options` are [those for reading a table](../manual/files.md), such as `{"percent": True}`. If `out` names a
# folder, the report and the other files are written there.

# %% tags=["parameters"]
file = None
options = {}
out = None

# %% tags=["hide-input"]
from pathlib import Path

import pandas as pd

from crowdworth import pool_crowd, write_results
from crowdworth.book.glue import glue_figure, glue_table, glue_text
from crowdworth.book.markdown import as_plain_text
from crowdworth.figures.crowd import backtest_chart, correlation_map
from crowdworth.report.summary import pooling_summary
from crowdworth.shipped import EXAMPLE

# %% [markdown]
# ## The answer

# %%
source = Path(file or EXAMPLE)
pooled = pool_crowd(source, **options)
if out:
    write_results(pooled, out, source.name)

# %% tags=["remove-input"]
glue_text("first_run", "\n".join(pooling_summary(pooled)))

# %% [markdown]
# ## Who errs with whom
#
# A forecaster's error is their log odds, less what they usually say when a question comes out that way. A
# block on the diagonal is a group. It shows a pattern, and does not prove a common source.

# %% tags=["remove-input"]
if len(pooled.correlations) > 1:
    groups = pooled.forecasters.set_index("forecaster")["group"]
    glue_figure(
        "your_correlations",
        correlation_map(pooled.correlations, groups),
        alt="The correlations of the forecasters' errors, in order of group.",
    )

# %% [markdown]
# Members of a group split a weight between them, so being the only one who knows something is worth a lot.
# Here are the forecasters, up to twenty.

# %% tags=["hide-input"]
shown = pooled.forecasters[["forecaster", "group", "stability", "weight", "log_loss", "note"]].head(20)
glue_table("your_forecasters", as_plain_text(shown), digits=2)

# %% [markdown]
# ## Does it beat the average?
#
# Each method predicts questions that it was not fitted to. Where an interval crosses zero, this history
# cannot tell that method from `CrowdPool`.

# %% tags=["remove-input"]
if pooled.backtest:
    print(pooled.backtest.design)
    glue_figure(
        "your_backtest",
        backtest_chart(pooled.backtest),
        alt="Each method's held-out log loss minus CrowdPool's, with its 95% interval.",
    )
else:
    print(pooled.no_backtest)

# %% [markdown]
# ## What to believe
#
# The open questions, up to twenty, with the plain mean for comparison. The two can fall on opposite sides of
# one half, for the reason that [stage 2](stage2.ipynb) found: a large group outvotes better evidence.

# %% tags=["hide-input"]
believed = pooled.probabilities.assign(plain_mean=pooled.plain_means.to_numpy())
glue_table("your_probabilities", as_plain_text(believed.head(20)), digits=3)

# %% [markdown]
# ## Exercises
#
# **1.** Add twenty copies of one forecaster to the example. What happens to the pooled forecasts, and to the
# plain mean?

# %% tags=["solution"]
# The copies become one voice, so the pool stays as it is. The plain mean all but turns into that forecaster.
table = pd.read_csv(EXAMPLE)
one = table[table["forecaster"] == table["forecaster"].iloc[0]]
copied = pd.concat([table, *(one.assign(forecaster=f"copy {at}") for at in range(20))])
before, after = (pool_crowd(each, quick=True) for each in (table, copied))
moved = after.probabilities["probability"] - before.probabilities["probability"]
print(f"the pool moves by up to {moved.abs().max():.3f}")
print(f"the mean moves by up to {(after.plain_means - before.plain_means).abs().max():.3f}")
