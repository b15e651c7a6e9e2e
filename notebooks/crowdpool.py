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
# # How CrowdPool works
#
# *This chapter is ours, not the study's.*
#
# The study's learner assumes a great deal, and on real crowds it tends to put everyone in one group.
# `CrowdPool` keeps the study's idea, which is to model the shared errors and apply Bayes' rule, and drops
# most of the assumptions. Here we build a small version of it, a step at a time. [An
# appendix](../appendix/constants.md) has the full model and its priors.
#
# The parameters are the length of the record, and the seed.

# %% tags=["parameters"]
resolved = 100
seed = 0

# %% tags=["hide-input"]
import matplotlib.pyplot as plt
import numpy as np
from scipy.cluster.hierarchy import dendrogram, fcluster, linkage
from scipy.special import logit, softmax

from crowdworth import CrowdPool, GeometricOdds, SourceGroups
from crowdworth.book.glue import glue_run_status, show
from crowdworth.figures.style import FAINT, INK, MUTED, use_style
from crowdworth.pools.catalogue import COLOURS
from crowdworth.robustness import worlds
from crowdworth.robustness.plan import World
from crowdworth.study.scores import log_loss

use_style()
OURS = COLOURS["crowd_pool"]
glue_run_status((resolved, seed) == (100, 0), "The small crowd's record was changed.", "small-crowd")

# %% [markdown]
# ## An untidy crowd
#
# Twelve forecasters form groups of six and three, and three work alone. Unlike the study's, they all share
# some error, and all lean toward yes. The last has also been pasted into the table twelve more times. We
# learn from a short record, and score on many fresh questions.

# %%
untidy = {"groups": (6, 3, 1, 1, 1), "overlap": (0.7,), "shared": 0.2, "bias": (0.8, 0.4, 0.6), "copies": 12}
world = World(name="untidy", title="", breaks="", strength=(0.55,), **untidy)
rng = np.random.default_rng(seed)
past, future = worlds.history(world, resolved, rng), worlds.future(world, 10_000, rng)
record, outcomes, fresh = logit(past.forecasts), past.outcomes, logit(future.forecasts)

losses = {}


def score(step, log_odds):
    losses[step] = log_loss(log_odds, future.outcomes).mean()
    print(f"{step}: log loss {losses[step]:.3f}")


study = SourceGroups(log_odds=True).fit(record, outcomes)
score("Mean log odds", fresh.mean(axis=1))
score("The study's learner", study.decision_function(fresh))
print("Its groups:", study.groups_)


# %% [markdown] tags=["published-only:small-crowd", "published-only:pools"]
# *With the book's settings, we found this:*
#
# The shared lean makes strangers look related, so the study's learner puts nearly everyone in one group. It
# does little better than the mean.

# %% [markdown]
# ## 1. One voice for each opinion
#
# Signing needs yes and no to be mirror images. Instead, call a forecaster's *error* their log odds minus
# their own mean on questions with the same outcome. Columns whose errors are all but the same are copies, and
# we average them into one *voice*, so that a copy cannot buy a second vote.


# %%
def means_and_errors(said, outcomes):
    means = np.array([said[outcomes == outcome].mean(axis=0) for outcome in (0, 1)])
    return means, said - means[outcomes]


alike = np.corrcoef(means_and_errors(record, outcomes)[1].T)
first_copy = (alike > 0.98).argmax(axis=1)
members = first_copy[:, None] == np.unique(first_copy)
voices, fresh_voices = (said @ members / members.sum(axis=0) for said in (record, fresh))
score("1. Voices", fresh_voices.mean(axis=1))

plt.imshow(alike, cmap="RdBu_r", vmin=-1, vmax=1)
plt.colorbar(label="Correlation of errors")
plt.xlabel("Column of the table")
show(alt="The columns' error correlations: two soft blocks for the groups, and a solid one for the copies.")


# %% [markdown]
# ## 2. Bayes' rule, with everything measured
#
# Loosen the study's model. Given the outcome $y$, voice $i$ reports
#
# $$\ell_i = m_i + s_i\big(d_i\,(y - \tfrac12) + \varepsilon_i\big).$$
#
# The *middle* $m_i$ allows for bias, the *spread* $s_i$ for confidence, and $d_i$ is skill. The errors
# $\varepsilon$ are normal with correlations $R$. With $z_i = (\ell_i - m_i)/s_i$ and base-rate log odds $b$,
# Bayes' rule gives
#
# $$L = b + d^\top R^{-1} z .$$
#
# With calibrated voices and the study's groups, this is the study's oracle. Here $b = 0$. Measure the rest.


# %%
def measure(said, outcomes):
    means, errors = means_and_errors(said, outcomes)
    spread = errors.std(axis=0)
    return means.mean(axis=0), spread, (means[1] - means[0]) / spread, np.corrcoef(errors.T)


def weights_of(spread, skill, correlations):
    return np.linalg.solve(correlations, skill) / spread


def draw(weights):
    exact = np.linalg.solve(worlds.correlation(world), np.ones(world.size))
    plt.bar(range(len(weights)), weights, color=OURS, label="Learned")
    plt.plot(exact, "o", color=INK, markeredgecolor="white", markersize=7, label="Exact")
    plt.gca().set(xlabel="Voice", ylabel="Weight", xticks=range(len(weights)))
    plt.gcf().legend(loc="outside right upper")
    show(alt="Each voice's learned weight as a bar, and its exact weight as a dot.")


middle, spread, skill, correlations = measure(voices, outcomes)
weights = weights_of(spread, skill, correlations)
score("2. Bayes' rule", (fresh_voices - middle) @ weights)
draw(weights)


# %% [markdown] tags=["published-only:small-crowd"]
# *With the book's settings, we found this:*
#
# A large gain, now that the lean is gone. But the weights are wild. We asked a hundred questions for 66
# correlations and 36 other numbers, and inverting $R$ magnifies every mistake.

# %% [markdown]
# ## 3. A tree of sources
#
# Errors correlate because sources are shared, and sources nest: everyone finds the same questions hard, and
# on top of that a group reads the same reports. So cluster the voices, and give $R$ one level for each layer
# of the tree. Ours has two.


# %%
def merges(correlations):
    return linkage(1 - correlations[np.triu_indices_from(correlations, 1)], "average")


def as_tree(correlations):
    groups = fcluster(merges(correlations), 0.5, "distance")
    # 0 for strangers, 1 for members of one group, and 2 for a voice with itself.
    layer = (groups[:, None] == groups) + np.eye(len(groups), dtype=int)
    levels = np.bincount(layer.ravel(), correlations.ravel()) / np.bincount(layer.ravel()).clip(min=1)
    return levels[layer]


tree = as_tree(correlations)
score("3. A tree", (fresh_voices - middle) @ weights_of(spread, skill, tree))

dendrogram(merges(correlations), link_color_func=lambda _: OURS)
plt.axhline(0.5, linestyle="--", color=MUTED)
plt.gca().set(xlabel="Voice", ylabel="1 − correlation")
show(alt="A tree of the voices, cut by a dashed line into its groups and its loners.")


# %% [markdown]
# We cut at one half because we looked. `CrowdPool` lets sources nest to any depth, and makes each pay its way
# in likelihood. A tree also solves quickly for any set of answers, so gaps are never filled in.
#
# ## 4. Innocent until shown otherwise
#
# The measured skills and spreads differ mostly by chance. So start from the ideal, that all voices are alike,
# and keep only part of each departure.


# %%
def shrunk(values, kept=0.25):
    return values.mean() + kept * (values - values.mean())


def evidence(said, outcomes, new):
    middle, spread, skill, correlations = measure(said, outcomes)
    return (new - middle) @ weights_of(shrunk(spread), shrunk(skill), as_tree(correlations))


score("4. Shrinkage", evidence(voices, outcomes, fresh_voices))
draw(weights_of(shrunk(spread), shrunk(skill), tree))

# %% [markdown]
# We kept a quarter. `CrowdPool` works the share out, by weighing the departures against their noise, so a
# voice that really is better keeps its lead.
#
# ## 5. Earning a say
#
# Real log odds are lumpy, and there this model is often far too sure. So it has to earn its say against a
# *fallback* that assumes nothing, on questions that it was not fitted to. Give it each share of the pool in
# turn, and weigh the shares by how well they predicted.

# %%
shares = np.linspace(0, 1, 21)


def belief_in_shares(said, outcomes):
    fold, held_out = np.arange(len(said)) % 5, np.zeros(len(said))
    for test in (fold == at for at in range(5)):
        held_out[test] = evidence(said[~test], outcomes[~test], said[test])
    blends = shares[:, None] * held_out + (1 - shares[:, None]) * said.mean(axis=1)
    return softmax(-log_loss(blends, outcomes).sum(axis=1))


def blend(said, outcomes, new):
    say = belief_in_shares(said, outcomes) @ shares
    return say * evidence(said, outcomes, new) + (1 - say) * new.mean(axis=1)


score("5. An earned say", blend(voices, outcomes, fresh_voices))

plt.bar(shares, belief_in_shares(voices, outcomes), width=0.04, color=OURS)
plt.gca().set(xlabel="The model's share of the pool", ylabel="Posterior chance")
show(alt="How likely the held-out questions make each share for the model, from none to all.")

# %% [markdown] tags=["published-only:small-crowd"]
# *With the book's settings, we found this:*
#
# That cost us something. It is insurance, and in this crowd the model happens to be right. The first exercise
# shows it paying out.

# %% [markdown]
# `CrowdPool` pays a smaller premium. It also asks whether the forecasts *look* as the model says, which they
# show long before outcomes can. And it has more to choose from. Its fallback is a mean weighted by each
# voice's record, and one Bayesian regression can add other averages, a level and a correction for each voice.
#
# ## The real thing
#
# The library finds the same voices as we did, without being told where to cut or how far to shrink.

# %%
pool = CrowdPool().fit(past.forecasts, outcomes)
assert np.array_equal(pool.voices_, members.argmax(axis=1))
print("Groups:", pool.groups_)
score("CrowdPool", pool.decision_function(future.forecasts))
score("The oracle", worlds.posterior(world, future.signals))

colours = [FAINT] * 2 + [MUTED] * 5 + [OURS, COLOURS["oracle"]]
plt.bar_label(plt.barh(list(losses), list(losses.values()), color=colours), fmt="%.3f", padding=3)
plt.margins(x=0.1)
plt.gca().invert_yaxis()
plt.xlabel("Log loss on fresh questions")
show(alt="The log loss after each step, and those of CrowdPool and the oracle.")

# %% [markdown]
# The tree also answers the book's question. The effective number of independent forecasts is
# $\mathbf 1^\top R^{-1}\mathbf 1$, which in the study's model is the study's count. A guess is independent of
# everything, so `CrowdPool` first leaves out the voices that show no skill.

# %%
by_hand = np.linalg.solve(tree, np.ones(len(tree))).sum()
print(f"{record.shape[1]} columns are worth {worlds.effective_count(world):.1f} independent forecasts")
print(f"our tree says {by_hand:.1f}, and CrowdPool {pool.n_effective_:.1f}")

# %% [markdown]
# ## Where the record does not reach
#
# A pool learns two kinds of thing. Who is better carries over to new questions. A correction of level, such
# as the lean, carries over only while the questions stay alike. Suppose that the crowd mends its lean, and
# that the next questions are far likelier to happen, as the forecasters know. `CrowdPool` compares the open
# questions with the record, and as far as they differ it hands them to the fallback. `guarded` shows how far,
# and `withheld=0` turns that off.

# %%
later = worlds.future(world.model_copy(update={"prior": 0.9, "bias": (0.0,)}), 200, rng)
trusting, guarded = pool.guarded(later.forecasts, withheld=0), pool.guarded(later.forecasts)
print(f"trusting: log loss {log_loss(trusting.log_odds, later.outcomes).mean():.3f}")
print(f"guarded:  log loss {log_loss(guarded.log_odds, later.outcomes).mean():.3f}")
print(f"withheld: {guarded.withheld:.0%}")

# %% [markdown]
# The same ideas reach the cases that this crowd lacks.
#
# | When | `CrowdPool` |
# |---|---|
# | Few answered a question | Gives it less of the crowd's boldness |
# | Questions are related | Discounts them as it would a group of forecasters |
# | The record has dates | Looks for a change, and [forgets what came before](drift.ipynb) |
# | Nothing has resolved | Reads skill from [a calibrated voice's variance](claims.ipynb), cautiously |
# | Sources overlap, and fit no tree | Moves $R$ toward the measured correlations |
# | Thousands seldom meet | Compares each with blocks of people, not with every other |
# | Questions have several options | Uses log probabilities where we used log odds |
#
# The appendix shows [what each part earns](../appendix/constants.md#what-each-part-earns).
#
# ## What it cannot do
#
# - It cannot see a change that leaves the forecasts looking the same, until outcomes show it. One or two open
#   questions say little about whether they are like the record.
# - It follows a change only once some questions have resolved since. Copies that part ways stay one voice
#   until it is fitted again.
# - Its model has normal errors. Where they have heavy tails, it falls back on its regression.
# - It is not fully Bayesian. The tree is a point estimate, the quantities are shrunk one after another, and
#   copies and changes are found before the regression is fitted.
# - The count treats the informed as equally skilled, and a group is a pattern of errors, not proof of a
#   common source.
# - Its priors were chosen on simulated worlds and on real crowds, those in this book among them, so
#   results on those flatter it.
#
# ## Exercises
#
# **1.** Learn from only twenty questions. Is the insurance of step 5 worth its price now? Try many records,
# since so short a one is mostly luck.

# %% tags=["solution"]
# Now the model is sometimes badly wrong, and the held-out questions give that away.
found = []
for _ in range(30):
    short = worlds.history(world, 20, rng)
    said = logit(short.forecasts[:, : world.size])
    pooled = [method(said, short.outcomes, fresh[:, : world.size]) for method in (evidence, blend)]
    found.append(log_loss(pooled, future.outcomes).mean(axis=1))
for name, each in zip(["the model alone", "with an earned say"], np.transpose(found), strict=True):
    print(f"{name}: {each.mean():.3f} on average, {each.max():.3f} at worst")

# %% [markdown]
# **2.** Remove the twelve copies from the table. How far do `CrowdPool`'s forecasts move? And the mean's?

# %% tags=["solution"]
# Not at all: the copies were one voice with their original.
for method in (CrowdPool, GeometricOdds):
    both = [
        method().fit(past.forecasts[:, :n], outcomes).predict_proba(future.forecasts[:, :n]) for n in (24, 12)
    ]
    print(f"{method.__name__}: by at most {np.abs(both[0] - both[1]).max():.3f}")
