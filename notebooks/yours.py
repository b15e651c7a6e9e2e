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

# %% [markdown] tags=["rests-on:pools"]
# # Your own crowd
#
# *This chapter is ours, not the study's.*
#
# Who is echoing whom, how many independent opinions do you have, and what should you believe? This notebook
# does what `crowdworth pool` does. With no `file` it uses the invented example; to use your own:
#
# ```console
# $ papermill notebooks/yours.ipynb mine.ipynb -p file forecasts.csv -p out pooled
# ```
#
# `options` are [those for reading a table](../manual/files.md), such as `{"percent": True}`. If `out` names a
# folder, the report and the other files are written there.

# %% tags=["parameters"]
file = None
options = {}
out = None

# %% tags=["injected-parameters"]
# Set in configs/notebooks/yours.yml
file = None
options = {}
out = None


# %% tags=["hide-input"]
from pathlib import Path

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
glue_text("first_run", "\n".join(pooling_summary(pooled)))
if out:
    write_results(pooled, out, source.name)

# %% [markdown]
# ## Who errs with whom
#
# A forecaster's error is their log odds, less what they usually say when a question comes out that way. A
# block on the diagonal is a group. It shows a pattern, and does not prove a common source.

# %%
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

# %%
shown = pooled.forecasters[["forecaster", "group", "stability", "weight", "log_loss", "note"]].head(20)
glue_table("your_forecasters", as_plain_text(shown), digits=2)

# %% [markdown]
# ## Does it beat the average?
#
# Each method predicts questions that it was not fitted to. Where an interval crosses zero, this history
# cannot tell that method from `CrowdPool`.

# %%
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

# %%
believed = pooled.probabilities.assign(plain_mean=pooled.plain_means.to_numpy())
glue_table("your_probabilities", as_plain_text(believed.head(20)), digits=3)

# %% [markdown]
# ## Exercises
#
# **1.** Add twenty copies of one forecaster to the example. What happens to the pooled forecasts, and to the
# plain mean?
#
# <details><summary>Solution</summary>
#
# The copies become one voice, so the pooled forecasts stay as they are and the original's weight is split 21
# ways. The plain mean all but turns into that forecaster.
#
# </details>
#
# **2.** You can afford to keep only four of the example's forecasters. Which?
#
# <details><summary>Solution</summary>
#
# One from each group. The four with the best log loss of their own may well share a source, and then you have
# paid four times for one opinion.
#
# </details>
