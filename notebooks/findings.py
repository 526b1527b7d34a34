# ---
# jupyter:
#   kernelspec:
#     display_name: Python 3
#     language: python
#     name: python3
#   railnb: {part: Findings, position: 1, reads: results}
# ---

# %% [markdown]
# # Findings
#
# Five papers propose ways to forecast transit passengers from fare-card data, and each reports a
# clear gain. We rebuilt the five methods and tested their claims on seven public data sets.
#
# This is a *reconstruction*, and not a replication. The papers' data is private, so our cities
# and years are not theirs. Their formulas were lost from the copies that we had, so some steps
# are our guesses. A claim that fails here has not carried over to this data under our reading.
# That does not show that the authors' own figures are wrong.

# %% tags=["hide-input"]
import pandas as pd
from railnb.evaluation.claims import (
    AS_PRINTED,
    FAILS,
    HOLDS,
    REACHES,
    RULES_OUT,
    UNCLEAR,
    UNTESTED,
)
from railnb.publish import overview
from railnb.publish.chapters import chapters
from railnb.publish.page import Page
from railnb.publish.summary import Summary
from railnb.publish.wording import on_all_cities, span

page = Page("findings")
audit, stored = page.summary(), Summary.of()
# The conclusions below are asserted, so they need the whole audit, with its own settings.
if not audit.made_like(stored):
    audit = stored
    page.banner(
        "The stored audit",
        "These results on real cities come with railnb, and were not computed by this build. "
        "The scoreboard has this build's own. To compute these again, run the audit.",
    )
page.caveats(audit.cities)


def state(chapter: str, *keys: str) -> None:
    claims = [claim for claim in chapters()[chapter].claims if claim.id in keys]
    page.say(" ".join(on_all_cities(audit, chapter, claim) for claim in claims))


def score(chapter: str, city: str, run: str, model: str, column: str) -> float:
    scores = audit.scores.set_index(["chapter", "city", "run", "model"])[column]
    return scores[chapter, city, run, model]


# %% [markdown]
# ## In short
#
# - The **cloud model** beats ARIMA everywhere, as claimed. It nowhere beats a weighted mean of
#   earlier days.
# - The **holiday correction** has a sound premise. How much it gains depends on a formula that we
#   had to guess.
# - **Splitting riders** gains little or nothing. The claimed gain is ruled out.
# - **ARMA-RBF** gains about one point at most on ARMA, where twenty are claimed. Its high scores
#   arise only with look-ahead.
# - **Travel patterns** do predict destinations, and beat the simple rule. On our one real system,
#   their high scores too need the test trips in the history.

# %% tags=["hide-input"]
page.primary_claims(audit)

# %% [markdown]
# ## What we did
#
# We first checked each method on a case worked by hand and on data with a planted truth. Then we
# ran each claim twice. *As printed* keeps the paper's settings and protocol, leaks included.
# *Fair* has no look-ahead, and gives every rival the same inputs and cells. Unless we say
# otherwise, a figure below is from the fair run.
#
# Every eligible day is tested, by one [rolling protocol](toolbox.ipynb#the-rolling-protocol), and
# one [rule](toolbox.ipynb#is-the-difference-real) turns an effect and its 95% interval into a
# verdict. We also changed each of our guesses in turn; each chapter has that table. Beside the
# papers' questions we ask our own: does the method beat the profile, a weighted mean of earlier
# days?

# %% tags=["hide-input"]
cities = [
    (about["title"], about["series"], about["slot_minutes"], *about["days"])
    for about in audit.cities.values()
]
page.table(
    "cities",
    pd.DataFrame(
        cities, columns=["city", "series", "minutes a slot", "from", "to"]
    ),
    "The data. The page on provenance gives each source.",
)

# %% [markdown]
# ## The cloud model
#
# **The claim.** From 09:00, rules between vague concepts of time and flow forecast the rest of a
# line's day better than ARIMA does. One earlier day is enough, and several are better.
#
# **What we did.** We forecast each city's total entries on every eligible workday, with nine
# concepts. [The chapter](cloud.ipynb) has the steps.
#
# **What we found.** The claim holds in every city, and by a wide margin. But a plain ARIMA cannot
# know that an evening peak is coming. Against the profile, which can, the cloud model never wins.

# %% tags=["hide-input"]
arima, baseline = audit.claim("cloud", "arima"), audit.claim("cloud", "baseline")
assert (arima.verdict == HOLDS).all() and arima.estimate.min() > 50
assert (baseline.verdict != HOLDS).all()
state("cloud", "arima", "one-day", "more-days", "baseline")

# %% [markdown]
# **How sure we are.** Sure of the direction. Every reading of the cloud model beats ARIMA in every
# city, but for the most literal one in Hangzhou, which draws level. The size depends on the
# reading, and most of all on how today's trend is used. An ARIMA that is told each new count, and
# forecasts only one slot ahead, draws level in two cities.
#
# **The authors' strongest objection.** "That is not our model: you guessed how the flow clouds
# and the trend cloud are made." We did. So the headline is the reading that did best on early
# days, and it returns a noise-free day to within 10%. No other reading that we tried beats the
# profile either.

# %% tags=["hide-input"]
readings = audit.readings.query(
    "chapter == 'cloud' and step != \"ARIMA's horizon\""
)
assert (readings.query("id == 'arima'").verdict != HOLDS).sum() == 1
assert (readings.query("id == 'baseline'").verdict != HOLDS).all()
assert (audit.reading("cloud", "arima", "one slot").verdict == UNCLEAR).sum() == 2
literal = audit.reading("cloud", "arima", "of the raw counts, merged")
assert (literal.estimate < arima.estimate).all()
assert literal.verdict["hangzhou"] == UNCLEAR
page.say(
    f"With the most literal trend cloud, the gain on ARIMA is {span(literal)}."
)

# %% [markdown]
# **What would change our mind.** The authors' own formulas, if they beat the profile on days
# outside their history.
#
# ## Holiday flow
#
# **The claim.** Last year's holiday, scaled to this year, makes a baseline. An ARIMA-GARCH model
# of its error cuts the MAPE from 35.26% to 18.64%, which saves 47%.
#
# **What we did.** We took every holiday that Taipei, Bogotá and Medellín have in two years
# running, leaving out the pandemic. [The chapter](holiday.ipynb) has the steps.
#
# **What we found.** The premise is sound: a holiday's shape does repeat. The correction helps in
# Bogotá, but by far less than is claimed, and there the last count does better still. In the
# other two cities we cannot tell whether it helps. ARCH effects are about as common in Bogotá as
# the paper says, and the hourly cities have too few points to test that.

# %% tags=["hide-input"]
gain, repeats, arch = (
    audit.claim("holiday", key) for key in ("correction", "repeats", "arch")
)
assert (repeats.estimate > 40).all() and (repeats.verdict == HOLDS).sum() >= 2
assert dict(gain.verdict) == {
    "taipei": UNCLEAR,
    "bogota": HOLDS,
    "medellin": UNCLEAR,
}
assert gain["size"]["bogota"] == RULES_OUT and gain.basis["bogota"] == "3 days"
assert audit.claim("holiday", "last-value").verdict["bogota"] == FAILS
assert (
    arch["size"]["bogota"] == REACHES
    and (arch.verdict.drop("bogota") == UNTESTED).all()
)
state("holiday", "repeats", "correction", "last-value")

# %% [markdown]
# **How sure we are.** This is our least sure verdict. Holidays are few: Bogotá's rests on three
# days of one Holy Week. MAPE is also ruled by the quietest slots, and by MAE the correction holds
# in Medellín.
#
# **The authors' strongest objection.** "Our coefficient is one number a day, and not one a slot.
# You built a better baseline than ours, and so left less to correct." Their text allows either.
# With one number a day the claim holds in all three cities, and reaches the claimed size in at
# least one. So on that reading the paper is right. Our baseline is the stronger one, and leaves
# less to gain.

# %% tags=["hide-input"]
daily, by_mae = (
    audit.reading("holiday", "correction", words) for words in ("one a day", "MAE")
)
assert (daily.verdict == HOLDS).all() and (daily.high > 47.1).any()
assert (daily.estimate > gain.estimate).all() and by_mae.verdict[
    "medellin"
] == HOLDS
page.say(
    f"With one coefficient a day, the correction saves {span(daily)}. With one a "
    f"slot, it saves {span(gain)}."
)

# %% [markdown]
# **What would change our mind.** The lost formula, and several years of holidays in slots of 15
# minutes.
#
# ## Regular and irregular riders
#
# **The claim.** Forecasting regular and irregular riders apart, and adding the forecasts, gives
# an MAE 36% lower than forecasting their total.
#
# **What we did.** We used Guadalajara's bike share, our only data with cards. A card is regular
# if it rides on four workdays of a week, and the models have the paper's orders. [The
# chapter](rider-split.ipynb) has the steps.
#
# **What we found.** Regular riders are easier to forecast, passenger for passenger, and days off
# are harder. But the split gains little or nothing, and no more than a split at random. As
# printed, with labels that see the rest of the week, there is a small gain. Both runs rule out
# the claimed size.

# %% tags=["hide-input"]
fair, printed = (
    audit.claim("rider-split", "split"),
    audit.claim("rider-split", "split", AS_PRINTED),
)
assert fair.verdict.item() == UNCLEAR and printed.verdict.item() == HOLDS
assert max(fair.high.item(), printed.high.item()) < 10
assert all(
    audit.claim("rider-split", key).verdict.item() == HOLDS
    for key in ("regular", "days-off")
)
assert audit.claim("rider-split", "split-placebo").verdict.item() == UNCLEAR
page.say(
    f"The split saves {span(fair)} of the direct forecast's error, with an "
    f"interval from {fair.low.item():.1f} to {fair.high.item():.1f}, over "
    f"{fair.basis.item()}. As printed it saves {span(printed)}."
)

# %% [markdown]
# **How sure we are.** Sure that the gain is not large here: no threshold, order or horizon that
# we tried gives an estimate above 5%. The paper's direct error in sample is exactly the sum of
# its parts' errors. If we make that same sum the rival, a gain of the paper's kind appears,
# because errors partly cancel when forecasts are added.
#
# **The authors' strongest objection.** "Hired bikes in hourly slots are not a bus route in
# quarter hours." That is true, and we cannot meet it. We can say that the regular riders here do
# differ from the rest in the way that the paper describes.

# %% tags=["hide-input"]
assert (
    audit.readings.query(
        "chapter == 'rider-split' and run == 'fair'"
    ).estimate.max()
    < 5
)
summed = audit.reading("rider-split", "split", "the sum")
assert summed.estimate.item() > 20
page.say(
    f"Against the sum of the parts' errors, the split seems to save {span(summed)}."
)

# %% [markdown]
# **What would change our mind.** A gain on bus or metro cards, with labels from earlier weeks,
# that a random split does not share.
#
# ## Wavelets and ARMA-RBF
#
# **The claim.** After denoising, ARMA plus a network puts 93.9% of forecasts within 10% of the
# count, against 73.9% for ARMA alone.
#
# **What we did.** We ran the paper's wavelet and orders on every series of all seven cities, with
# the same inputs for each rival. [The chapter](arma-rbf.ipynb) removes the leaks one at a time.
#
# **What we found.** The printed level can arise, in five-minute data like the paper's. It needs
# counts that were smoothed with the future, and scoring against those smoothed counts. ARMA alone
# then scores almost as well. With no look-ahead, the network adds about one point at most, and
# the whole method has a larger error than the profile in every city.

# %% tags=["hide-input"]
fair, printed = (
    audit.claim("arma-rbf", "hybrid"),
    audit.claim("arma-rbf", "hybrid", AS_PRINTED),
)
assert fair.estimate.max() < 1.2 and (fair["size"] == RULES_OUT).all()
assert (audit.claim("arma-rbf", "baseline").estimate < 0).all()
levels = [
    score("arma-rbf", "hangzhou", run, model, "within_10")
    for run in (AS_PRINTED, "fair")
    for model in ("ARMA-RBF", "ARMA")
]
assert min(levels[:2]) > 90 and max(levels[2:]) < 30
page.say(
    "In Hangzhou, as printed, ARMA-RBF scores {:.1f}% and ARMA {:.1f}%. "
    "In the fair run they score {:.1f}% and {:.1f}%.".format(*levels)
)
state("arma-rbf", "hybrid", "arma", "peaks")

# %% [markdown]
# **How sure we are.** Sure about the size, which every city rules out. Whether the tiny gain is
# above zero changes with the city and with our guesses.
#
# **The authors' strongest objection.** "Denoising is part of our method, so the rival should not
# get it." We ran that too: ARMA gets raw counts and is scored on them, while ARMA-RBF is scored
# on smoothed ones. Gains of the claimed size and more then appear. But the two models are no
# longer forecasting the same thing. When both are scored on the real counts, the gain is gone
# again.

# %% tags=["hide-input"]
unequal, raw = (
    audit.reading("arma-rbf", "hybrid", words)
    for words in ("ARMA gets raw", "raw counts")
)
assert unequal.estimate.median() > 20 and raw.estimate.max() < 5
page.say(
    f"With a target for each model, the gain is {span(unequal)}. On the real "
    f"counts it is {span(raw)}."
)

# %% [markdown]
# **What would change our mind.** A gain on raw counts, from inputs that were denoised with the
# past alone.
#
# ## Destination at tap-in
#
# **The claim.** A card's travel patterns, with naive Bayes where none fits, give the right
# destination for over 80% of morning-peak trips. A direct match is right 96% of the time, and
# naive Bayes 82%.
#
# **What we did.** We predicted Guadalajara's bike trips week by week, from earlier trips only.
# [The chapter](destination.ipynb) has the steps.
#
# **What we found.** The method works: it beats each card's most frequent destination, peaks are
# easier, and more history helps. It passes 80% only as printed, when each trip is in its own
# history. And a direct match is hardly better than naive Bayes on the same trips. It scores
# higher because it gets the easy ones.

# %% tags=["hide-input"]
for key in ("baseline", "peaks", "history"):
    assert audit.claim("destination", key).verdict.item() == HOLDS
assert audit.claim("destination", "morning").verdict.item() == FAILS
assert audit.claim("destination", "morning", AS_PRINTED).verdict.item() == HOLDS
same, own = (
    audit.claim("destination", "direct"),
    audit.claim("destination", "direct", AS_PRINTED),
)
assert 0 < same.estimate.item() < 1 and own["size"].item() == REACHES
morning = [
    score("destination", "guadalajara", run, "morning peak", "accuracy")
    for run in (AS_PRINTED, "fair")
]
page.say(
    f"In the morning peak, {morning[0]:.1f}% of destinations are right as printed, "
    f"and {morning[1]:.1f}% in the fair run. "
    f"Direct match leads naive Bayes by {span(own)} as printed, and by "
    f"{span(same)} on the same trips. "
    "The method beats the most frequent destination by "
    f"{span(audit.claim('destination', 'baseline'))}."
)

# %% [markdown]
# **How sure we are.** The intervals are narrow, but they are for one system. The level of 80% may
# well be reached on a metro, whose riders may be more regular.
#
# **The authors' strongest objection.** "Our naive Bayes is one classifier for all riders, and a
# direct match easily beats that." On that reading it does. But the morning peak then falls far
# below 80%. No reading that we tried supports both of the paper's claims at their printed sizes.

# %% tags=["hide-input"]
direct, level = (
    audit.reading("destination", key, "one classifier")
    for key in ("direct", "morning")
)
assert direct.low.item() > 14.2 and level.high.item() < -20
assert (audit.reading("destination", "morning", "").verdict == FAILS).all()
page.say(
    f"With one classifier, direct match leads by {span(direct)}, and the morning "
    f"peak scores {80 + level.estimate.item():.1f}%."
)

# %% [markdown]
# **What would change our mind.** Metro cards, scored on a morning after the month that was learnt
# from.
#
# ## Our own model
#
# We hold [our own forecaster](pooled.ipynb) to the same rule, against the same profile. It beats
# the profile in every city, and has the lowest error of all the models on average. Its settings
# were chosen on parts of each city, and some of those days are among the ones tested here. Its
# rules for strikes, typhoons and streaks, how fast it forgets old examples, and its intervals some
# hours ahead were set after we had seen its misses here, so a little of its lead is hindsight.
# [Performance](../book/performance.md) has tests on days that no choice saw.

# %% tags=["hide-input"]
assert (audit.claim("compare", "baseline").verdict == HOLDS).all()
assert overview.relative_errors(audit).index[0] == "pooled"
state("compare", "baseline")
new = audit.claim("compare", "baseline").loc[["medellin", "taipei"]]
page.say(f"In Medellín and Taipei it saves {span(new)}.")
page.figure(
    overview.model_ranking(overview.relative_errors(audit)),
    "One slot ahead on ordinary days: the geometric mean over the cities. A bar "
    "that ends left of the line beats the profile.",
)

# %% [markdown]
# [A week ahead](days-ahead.ipynb) it has a smaller error than last week's counts in every city with
# four weeks of data.

# %% tags=["hide-input"]
assert (audit.claim("days-ahead", "last-week").estimate > 0).all()
state("days-ahead", "baseline", "last-week", "holiday")

# %% [markdown]
# The [scoreboard](scoreboard.ipynb) has every claim of this build, city by city, and [Reproducing
# the results](../book/reproducing.md) says how to get these numbers again.
