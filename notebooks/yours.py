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
# You run a forecasting programme, or pay for a panel of models. What should you believe, who is good, and
# whom do you need? This notebook takes those decisions in turn, as `crowdworth pool` and `crowdworth team`
# do. With no `file` it uses the invented example. Running it on your own from a shell takes the book's tools,
# so in the source's folder:
#
# ```console
# $ pip install ".[book]"
# $ papermill notebooks/yours.ipynb mine.ipynb -p file forecasts.csv -p out pooled
# ```
#
# `options` are [those for reading a table](../manual/files.md), such as `{"percent": True}`. `costs` says
# what each forecaster costs. If `out` names a folder, the report and the other files are written there.

# %% tags=["parameters"]
file = None
options = {}
costs = None
out = None

# %% tags=["hide-input"]
from pathlib import Path

import pandas as pd

from crowdworth import choose_team, pool_crowd, write_results
from crowdworth.book.glue import glue_figure, glue_table, glue_text
from crowdworth.book.markdown import as_plain_text
from crowdworth.figures.crowd import backtest_chart, correlation_map, team_curves
from crowdworth.report.summary import pooling_summary
from crowdworth.shipped import EXAMPLE

# %%
source = Path(file or EXAMPLE)
pooled = pool_crowd(source, **options)
if out:
    write_results(pooled, out, source.name)

# %% tags=["remove-input"]
glue_text("first_run", "\n".join(pooling_summary(pooled)))

# %% [markdown]
# ## Should I use the pool at all?
#
# Each method predicts questions that it was not fitted to. Where an interval crosses zero, this history
# cannot tell that method from `CrowdPool`. If one is clearly better, use it: `method="median"` here, or
# `--method median` in the command.

# %%
if pooled.backtest:
    print(f"Better than a plain average? {pooled.backtest.answer}.", pooled.backtest.design)
else:
    print(pooled.no_backtest)

# %% tags=["remove-input"]
if pooled.backtest:
    glue_figure(
        "your_backtest",
        backtest_chart(pooled.backtest),
        alt="Each method's held-out log loss minus CrowdPool's, with its 95% interval.",
    )

# %% [markdown]
# ## What should I believe, and how firmly?
#
# Here are the open questions, up to twenty. The interval is for what the record leaves uncertain. If your
# decision would be the same at both its ends, more history is unlikely to change it.

# %%
believed = pooled.probabilities.drop(columns=["n_forecasters", "n_effective"]).head(20)

# %% tags=["remove-input"]
glue_table("your_probabilities", as_plain_text(believed), digits=2)

# %% [markdown]
# ## Why that number?
#
# A pool can be surer than any of its members, and that need not be a bug. Start from the plain average. Let
# those who echo each other share one say, and give more say to better records. If what remains is several
# separate reasons to lean one way, lean further than any one of them. Last, correct for how often the crowd's
# usual forecast has come true. The four steps add up to the pool.

# %%
steps = pooled.steps.head(20)
total = steps.select_dtypes("number").sum(axis=1, min_count=1)
if pooled.method == "crowd_pool":  # Other methods have no steps.
    assert (total - believed["probability"]).abs().fillna(0).lt(1e-5).all()

# %% tags=["remove-input"]
glue_table("your_steps", as_plain_text(steps.assign(pool=believed["probability"])), digits=2)

# %% [markdown]
# ## Who echoes whom?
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
# ## Who is good, and who is useful?
#
# These are different questions. *Skill* compares a forecaster with those who answered the same questions: use
# it to award a prize. *Contribution* is how much the pool's held-out loss rises without them: use it to
# decide whom you can lose. Someone excellent with an equally excellent echo contributes almost nothing, and
# so does the echo. **That lets you drop either, but not both.**

# %%
merits = pooled.forecasters.filter(regex="^(forecaster|group|skill.*|contribution.*)$")
merits = merits.sort_values("contribution", ascending=False, kind="stable").head(20)

# %% tags=["remove-input"]
headings = ["Forecaster", "Group", "Skill", "Skill from", "Skill to", "Contribution", "From", "To"]
glue_table("your_forecasters", as_plain_text(merits.set_axis(headings, axis=1)), digits=3)

# %% [markdown]
# ## Whom do I need?
#
# To drop several at once, build a team instead. Each step adds whoever then helps most, or most for the
# money. The choosing is done again inside each fold, so the curve does not flatter the team. Stop where the
# interval first reaches zero, provided that you can live with its upper end.

# %%
team = choose_team(pooled.panel, costs=costs) if pooled.backtest else None
print(team.headline if team else pooled.no_backtest)

# %% tags=["remove-input"]
if team:
    glue_figure(
        "your_team",
        team_curves({"": team.members}),
        alt="The team's held-out log loss above the whole crowd's, with its interval, as each member joins.",
    )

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

# %% [markdown]
# **2.** In the example, say that a person costs 20 and a model 10, but the small model only 2. The sales desk
# must stay. Who else makes a team of four?

# %% tags=["solution"]
# The four models are nearly one opinion, so the cheapest serves. The other places go to separate sources.
prices = {name: 10 if name.startswith("model") else 20 for name in table["forecaster"]} | {"model-small": 2}
members = choose_team(table, size=4, keep=["sales-desk"], costs=prices).members
print(members[["forecaster", "cost", "log_loss"]].round(2).to_string(index=False))
