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
# # Real crowds
#
# *This chapter is ours, not the study's. It is exploratory: we used these sources while designing
# [`CrowdPool`](crowdpool.ipynb), so they flatter it.*
#
# The study tests its learner only on simulated crowds. Here we take four published sources and ask four
# questions. How many independent forecasts does each crowd hold? What groups appear? Which pool wins on
# questions that it has not seen? And how few forecasters would do?
#
# The parameters set the interval for the count.

# %% tags=["parameters"]
resamples = 100
level = 0.9
seed = 0

# %% tags=["hide-input"]
from itertools import combinations

import numpy as np
import pandas as pd
from IPython.display import Markdown, display
from scipy.special import logit
from sklearn.metrics import adjusted_rand_score

from crowdworth import SourceGroups
from crowdworth.book.glue import glue_figure, glue_table
from crowdworth.datasets.loaders import load
from crowdworth.datasets.registry import DATA_SETS
from crowdworth.figures.crowd import correlation_map, team_curves
from crowdworth.figures.real import contests_chart, counts_chart, link_margins_chart
from crowdworth.panels.backtesting import BETTER, CANNOT_TELL, WORSE, backtest
from crowdworth.panels.folds import Folds
from crowdworth.panels.pooling import pool_crowd
from crowdworth.panels.reading import read_panel
from crowdworth.panels.teams import best_team
from crowdworth.pools.base import CLIP
from crowdworth.study.learners import FEWEST_QUESTIONS, link_threshold, pairwise_correlations, signed

# %% [markdown]
# ## The crowds
#
# - **Superforecasters** answered ForecastBench's questions on markets and data series. Each answered only
#   some. A series asked at several horizons is one event.
# - **Language models** answered Metaculus questions with all, a third or none of the information provided,
#   before and after deliberating with one another. They ran after the questions resolved, so the collectors
#   rely on their training cut-offs.
# - **Solar flares** are forecast daily by agencies and algorithms: will there be one of class C1.0 or above?
#   Some of them forecast a day that starts at another hour than the one that is scored. That adds to their
#   errors, and may set them apart for no reason but the clock.
# - **Replication surveys** asked researchers whether published findings would replicate. The four surveys,
#   EERP, ML2, RPP and SSRP, share no question and no forecaster's id, so we treat them as four panels.
#
# The data belongs to its collectors. `crowdworth fetch` downloads it, and this book keeps only our results.

# %% tags=["needs-public-data"]
frames = {data.title: load(name) for name, data in DATA_SETS.items()}
surveys = frames.pop("Replication surveys")
large = list(frames)
frames |= {
    f"{name} survey": rows for name, rows in surveys.groupby(surveys["question"].str.split("-").str[0])
}
small = [title for title in frames if title not in large]

panels = {title: read_panel(frame) for title, frame in frames.items()}
pooled = {title: pool_crowd(panel, quick=True) for title, panel in panels.items()}

# %% tags=["hide-input"]
sources = [{"Source": d.title, "Collected by": d.credit, "Licence": d.licence} for d in DATA_SETS.values()]
glue_table("real_sources", pd.DataFrame(sources))

# %% [markdown]
# ## How many independent forecasts?
#
# The count is the number of independent forecasters who would be worth as much as the crowd. It comes from
# how their errors correlate, once the outcome is known, and leaves out guessers and treats the rest as
# equally skilled. Not everyone answers every question, so we also count those who did answer, and give the
# median over questions.

# %% tags=["hide-input"]
counts, steadiness = {}, {}
for title, panel in panels.items():
    X, pool = panel.history()[0], pooled[title].pool
    record = panel.to_learn_from(panel.resolved, panel.open.index)
    halves = pool.resample(**record, resamples=resamples, level=level, seed=seed)
    steadiness[title] = halves.stability
    counts[title] = {
        "questions": len(X),
        "forecasters": X.shape[1],
        "count": pool.n_effective_,
        "lower": halves.interval[0],
        "upper": halves.interval[1],
        "answers": X.count(axis=1).median(),
        "typical": np.median(pool.effective_counts(X)),
    }
counts = pd.DataFrame.from_dict(counts, orient="index")
glue_figure(
    "real_counts",
    counts_chart(counts),
    alt="For each crowd, its forecasters and its independent forecasts, on a log scale.",
    finding="The second is always far smaller. The intervals are widest for the four surveys.",
)
table = pd.DataFrame(
    {
        "Questions": counts["questions"],
        "Forecasters": counts["forecasters"],
        "Count": counts["count"],
        f"{level:.0%} interval": [f"{row.lower:.1f} to {row.upper:.1f}" for row in counts.itertuples()],
        "Typical question: answers": counts["answers"].round().astype(int),
        "Typical question: count": counts["typical"],
    }
)
glue_table("real_counts", table.reset_index(names="Crowd"), digits=1)

# %% [markdown] tags=["published-only"]
# *With the book's settings, we found this:*
#
# Every crowd is worth far fewer forecasts than it has members. The superforecasters and the language models
# are worth fewer than two each. A typical question gets less still from the superforecasters, since most of
# them skip it. The solar-flare count is mostly of the record's last six months, because the pool finds that
# the crowd changed then; [it was usually lower before](drift.ipynb).
#
# The surveys seem to hold more, but their intervals reach down to one or two. Each has more forecasters than
# questions. So short a record hides weak sources, and the count then errs high.

# %% [markdown]
# ## What groups appear?
#
# `CrowdPool` looks for groups on top of a layer of error that everyone shares. A group's stability, from 0
# to 1, says how well it holds together on random halves of the events. **A group is a pattern of errors,
# not proof of a shared source.** People who reason alike form one too.

# %% tags=["hide-input"]
rows = []
for title, result in pooled.items():
    members = pd.Series(steadiness[title]).groupby(result.pool.groups_).agg(["size", "mean"])
    groups = members[members["size"] > 1].sort_values("size", ascending=False)
    described = [f"{size} ({stability:.2f})" for size, stability in groups.itertuples(index=False)]
    rows.append(
        {
            "Crowd": title,
            "Correlation shared by all": result.pool.shared_overlap_,
            "Groups: size (stability)": ", ".join(described) or "none",
            "In no group": len(members) - len(groups),
        }
    )
glue_table("real_groups", pd.DataFrame(rows), digits=2)
flares = pooled["Solar flares"].forecasters
print("Solar-flare forecasters in no group:", ", ".join(flares.query("group_size == 1")["forecaster"]))

# %% [markdown] tags=["published-only"]
# *With the book's settings, we found this:*
#
# Most solar-flare forecasters form one steady group. Among the superforecasters, and in three surveys, the
# only steady group is most of the panel, which says little more than that the panel errs together.

# %% [markdown]
# ### A check against known labels
#
# For the language models we know what each series shares with the others. Its name gives the model, the
# information, and whether it was recorded before (`indep`) or after (`delib`) deliberation. `CrowdPool` sees
# none of that. The adjusted Rand index compares its groups with each label: 1 is a perfect match, and 0 is
# chance.

# %% tags=["hide-input"]
models = pooled["Language models"]
found = models.forecasters.set_index("forecaster")["group"]
glue_figure(
    "real_models",
    correlation_map(models.correlations, found),
    alt="Error correlations of the language-model series.",
    finding="All are positive. One outlined block holds the series with full information and those that "
    "deliberated on a third; another, those with none.",
)
labels = found.index.to_series().str.split("-", expand=True)
labels.columns = ["Model", "Information", "Stage"]
pairs = list(combinations(found.index, 2))
correlations = np.array([models.correlations.loc[pair] for pair in pairs])
rows = []
for name, label in labels.items():
    same = np.array([label[first] == label[second] for first, second in pairs])
    rows.append(
        {
            "Label": name,
            "Mean correlation if same": correlations[same].mean(),
            "If different": correlations[~same].mean(),
            "Adjusted Rand index": adjusted_rand_score(label, found),
        }
    )
glue_table("real_labels", pd.DataFrame(rows), digits=2)

# %% [markdown] tags=["published-only"]
# *With the book's settings, we found this:*
#
# The groups follow the information, not the model. The series with no information form one group, and those
# with all of it fall in another. The match is partial because of the series that saw a third. Each stands
# alone before deliberation, and joins the fully informed after it. Here, changing the model buys little
# independence. Changing what it reads buys more.

# %% [markdown]
# ## Where the study's learner collapses
#
# The study's learner links two forecasters when their log odds on the true outcome correlate above a
# threshold, and calls each connected set a group. We give it its best chance with gaps. A pair's correlation
# and threshold come from the questions that both answered, and a question's weights from those who answered
# it.

# %% tags=["hide-input"]
margins, rows = {}, []
for title, panel in panels.items():
    X, y, events = panel.history()
    learner = SourceGroups().fit(X, y, events)
    correlation, shared = pairwise_correlations(
        signed(logit(X.clip(CLIP, 1 - CLIP).to_numpy()), y.to_numpy())
    )
    measured = np.triu(shared >= FEWEST_QUESTIONS, 1)
    thresholds = link_threshold(X.shape[1], shared[measured])
    margins[title] = correlation[measured] - thresholds
    rows.append(
        {
            "Crowd": title,
            "Median correlation": np.median(correlation[measured]),
            "Median threshold": np.median(thresholds),
            "Pairs linked": f"{np.mean(margins[title] > 0):.0%}",
            "Largest group": f"{np.bincount(learner.groups_).max()} of {X.shape[1]}",
            "Its count": learner.n_effective_,
            "Its multiplier α": learner.multiplier_,
        }
    )
glue_figure(
    "real_links",
    link_margins_chart(margins),
    alt="Pairs' correlations minus the threshold for a link.",
    finding="All pairs of language models and most of solar-flare forecasters pass it, as do some pairs of "
    "superforecasters. No pair in any survey does.",
)
glue_table("real_collapse", pd.DataFrame(rows), digits=2)

# %% [markdown] tags=["published-only"]
# *With the book's settings, we found this:*
#
# It collapses in two opposite ways.
#
# **With a long record, nearly everyone joins one group.** The learner assumes that strangers' errors are
# unrelated. But real questions differ in difficulty, and a hard one misleads everyone. A bias that they share
# has the same effect. So strangers pass the threshold. Most pairs of superforecasters share too few questions
# to pass it, but a chain of links is enough. The count can still be sensible, because one group with one
# overlap is a fair summary. What is lost is who echoes whom.
#
# **With a short record and many forecasters, nobody joins anyone.** The threshold rises with the number of
# pairs, and falls only with the number of questions. In the surveys it is out of reach. The learner then
# counts every head as independent, and its final multiplier has to undo nearly all of the sum.
#
# Either way, nearly everyone on a question gets the same weight. Where there are few gaps, what remains is
# the study's simpler learner, a single learned discount.

# %% [markdown]
# ## Which pool wins?
#
# Every method predicts the same held-out questions. We add two rivals from
# [When the assumptions fail](assumptions.ipynb): a ridge stack and greedy selection. They cannot take gaps,
# so they fill each with the question's mean log odds. The study's learner is "Learned groups".

# %%
backtests = {title: backtest(panel) for title, panel in panels.items()}

# %% tags=["hide-input"]
scores = {title: result.scores for title, result in backtests.items()}
display(Markdown("\n".join(f"- **{title}.** {backtests[title].design}" for title in large)))
glue_figure(
    "real_contests",
    contests_chart({title: scores[title] for title in large}),
    alt="Each rival's log loss minus CrowdPool's on the three long records, with intervals.",
    finding="Most intervals include zero. Only greedy selection, on solar flares, is clearly ahead.",
)

# %% [markdown]
# The bars are 95% paired intervals. A hollow dot means that we cannot tell the rival from `CrowdPool`.

# %% [markdown] tags=["published-only"]
# *With the book's settings, we found this:*
#
# `CrowdPool` has a lower loss than the study's learner on all three, but the gap is clear only among the
# superforecasters. On none can we tell it from the plain mean or the ridge stack. On solar flares it is
# clearly behind greedy selection.

# %% [markdown]
# The surveys have no times, so they are cross-validated. Note the wider scale.

# %% tags=["hide-input"]
glue_figure(
    "real_surveys",
    contests_chart({title: scores[title] for title in small}),
    alt="The same comparison on the four replication surveys.",
    finding="The intervals are several times wider, and all include zero.",
)

# %% [markdown] tags=["published-only"]
# *With the book's settings, we found this:*
#
# So few questions settle almost nothing.

# %% [markdown]
# Here are the held-out log losses behind both figures. Lower is better, and a star marks a rival whose
# interval against `CrowdPool` excludes zero.

# %% tags=["hide-input"]
every = pd.concat(scores, names=["Crowd", None]).reset_index("Crowd")
stars = np.where(every["verdict"].isin([BETTER, WORSE]), r"\*", "")
losses = every.assign(text=every["log_loss"].map("{:.3f}".format) + stars)
table = losses.pivot(index="label", columns="Crowd", values="text").loc[every["label"].unique(), list(scores)]
glue_table("real_losses", table.reset_index(names="Method"))

# %% [markdown]
# ### Where CrowdPool loses
#
# This table sets `CrowdPool` against each crowd's best rival, picked in hindsight. A negative difference
# means that the rival did better.

# %% tags=["hide-input"]
rivals = every[every["method"] != "crowd_pool"].reset_index(drop=True)
best = rivals.loc[rivals.groupby("Crowd", sort=False)["log_loss"].idxmin()]
intervals = [f"{row.log_loss_lower:.3f} to {row.log_loss_upper:.3f}" for row in best.itertuples()]
table = pd.DataFrame(
    {
        "Crowd": best["Crowd"],
        "Best rival": best["label"],
        "Difference in log loss": best["log_loss_difference"],
        "95% interval": [text.replace("-", "−") for text in intervals],
        "Verdict": best["verdict"],
    }
)
glue_table("real_best", table, digits=3)
tally = rivals["verdict"].value_counts().reindex([BETTER, CANNOT_TELL, WORSE], fill_value=0)
print(f"Of {len(rivals)} comparisons by log loss:", "; ".join(f"{name}, {n}" for name, n in tally.items()))
beaten = rivals[rivals["brier_upper"] < 0]
print("Clearly better by Brier score:", "; ".join(beaten["label"] + " on " + beaten["Crowd"]) or "no rival")


# %% [markdown] tags=["published-only"]
# *With the book's settings, we found this:*
#
# On most of these crowds some rival has the lower loss. Only one such gap is clear: **on solar flares, greedy
# selection wins**, by log loss and by Brier score. It can drop a forecaster altogether. What the results
# support is modest: `CrowdPool` often has a lower loss than a fixed rule, and is rarely clearly worse than a
# rival.

# %% [markdown]
# ## Whom do we need?
#
# The obvious way to pick a team is to take those with the best scores of their own. `choose_team` instead
# adds whoever helps the team most. Here both choose inside each fold, from the questions before it, and both
# teams are pooled in the same way on the questions held out.


# %%
def best_by_own_score(folds, size):
    """The log loss above the whole crowd's of the best one, two, three and so on."""
    said, teams = folds.panel.table(folds.questions.index), []
    own = -np.log((1 - folds.questions[["outcome"]].to_numpy() - said.clip(CLIP, 1 - CLIP)).abs())
    for fold in folds.each:
        # As leaderboards do, rank only those who have answered enough.
        record = own[fold.train]
        scores = record.mean().where(record.count() >= record.count().max() / 4)
        ranks = scores.rank(method="first", na_option="bottom").to_numpy()
        teams.append(ranks <= np.arange(1, size + 1)[:, None])
    losses = folds.losses(folds.among(teams))[0].mean(axis=0)
    return losses[1:] - losses[0]


teams = {}
for title, panel in panels.items():
    folds = Folds.of(panel)
    team = best_team(panel, folds, pooled[title].pool, preface="", size=8)
    teams[title] = team.members.assign(rival=best_by_own_score(folds, size=8))

# %% tags=["hide-input"]
glue_figure(
    "real_teams",
    team_curves({title: teams[title] for title in large}),
    alt="Held-out log loss above the whole crowd's against team size, for the chosen team and for the best "
    "by their own scores, on the three long records.",
)
rows = [
    {"Crowd": title}
    | {
        f"{size}: {name}": members[column][size - 1]
        for size in (1, 3, 5)
        for name, column in {"chosen": "excess", "own scores": "rival"}.items()
    }
    for title, members in teams.items()
]
glue_table("real_teams", pd.DataFrame(rows), digits=3)

# %% [markdown] tags=["published-only"]
# *With the book's settings, we found this:*
#
# The table has each team's log loss above the whole crowd's. **Choosing for the team wins on two of the three
# long records.** Among the superforecasters, three chosen members match the crowd. The three with the best
# scores are far behind, since they answer fewer questions, and easier ones. On solar flares the chosen team
# starts worse, with a voter, and is ahead from its third member on.
#
# **It does not win everywhere.** The language models are worth fewer than two opinions, so there is little to
# combine, and the best by their own scores do a little better. They also do better in some of the surveys,
# where twenty or so questions cannot show who complements whom. We settled how teams are chosen with these
# crowds in view.

# %% [markdown]
# ### Good is not the same as useful
#
# Here are the solar-flare forecasters, the costliest to lose first.

# %% tags=["hide-input"]
merits = pool_crowd(panels["Solar flares"]).forecasters.sort_values("contribution", ascending=False)
columns = {
    "forecaster": "Forecaster",
    "log_loss": "Own log loss",
    "skill": "Skill",
    "contribution": "Contribution",
}
columns |= {"contribution_lower": "Its 95% interval: from", "contribution_upper": "to"}
glue_table("real_merits", merits[list(columns)].rename(columns=columns), digits=3)
supers = pooled["Superforecasters"].forecasters.set_index("forecaster")
leader = supers["log_loss"].idxmin()
place = supers["skill"].rank(ascending=False)[leader]
print(f"The superforecaster with the best log loss of their own is number {place:.0f} by skill.")

# %% [markdown] tags=["published-only"]
# *With the book's settings, we found this:*
#
# NICT only ever says yes or no, and has the second worst score of its own. Yet it is by far the costliest to
# lose, because its errors are least like the others'. A leaderboard would drop it.

# %% [markdown]
# ## How far to trust this
#
# Read these results with care. The intervals are not adjusted for the many comparisons, and leave out the
# noise of refitting. And `CrowdPool` was tuned with these panels in view, which its rivals were not. The fair
# test is a crowd that it has never met, such as [your own](yours.ipynb).
