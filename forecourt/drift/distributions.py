"""How far today's stock has moved from the stock that was live on the champion's training day."""

from collections.abc import Collection
from dataclasses import replace

import numpy as np
import pandas as pd
import scipy

from forecourt.drift.measure import SIGNIFICANCE, SMALLEST_SAMPLE, Measure
from forecourt.history.record import feeds_of
from forecourt.listings.names import model_keys

NUMERIC = ("price", "mileage", "year", "engine_cc", "power_hp")
CATEGORICAL = ("model", "fuel", "gearbox")
PROFILED = ("key", "scope", "make", "family", "excluded", *NUMERIC, *CATEGORICAL)
# Only these can start a retrain. The others are recorded, but are too often left out of adverts.
DECISIVE = ("price", "mileage", "year", "model")
# The customary line between "stable" and "moved".
PSI_LIMIT = 0.10
# In a large market any difference is significant, so KS counts only with a shift of this size.
EMD_LIMIT = 0.10
# If this share of the same cars have doubled or halved their price or mileage, the source is being misread.
GARBLED_SHARE, GARBLED_FACTOR = 0.1, 2.0
BINS = 10


def profile(stock: pd.DataFrame) -> pd.DataFrame:
    """Return the columns that drift compares. Excluded listings stay in, so that `garbled` sees them."""
    columns = stock[[*NUMERIC, *CATEGORICAL]].assign(model=model_keys(stock), usable=stock["excluded"].isna())
    return columns.assign(feed=feeds_of(stock)).set_axis(stock["key"].array).sort_index()


def without_feeds(profiled: pd.DataFrame, feeds: Collection[str]) -> pd.DataFrame:
    return profiled[~profiled["feed"].isin(feeds)]


def psi(reference: pd.DataFrame, current: pd.DataFrame) -> list[Measure]:
    """The population stability index over the reference's deciles, or its commonest values."""
    measures = []
    for feature in (*NUMERIC, *CATEGORICAL):
        if samples := _samples(reference, current, feature):
            then, now = (_decile_counts if feature in NUMERIC else _value_counts)(*samples)
            # Half a listing in each bin keeps an empty one finite.
            before, after = (then + 0.5) / (then + 0.5).sum(), (now + 0.5) / (now + 0.5).sum()
            value = float(((after - before) * np.log(after / before)).sum())
            by_chance = scipy.stats.chi2.isf(SIGNIFICANCE, max(len(then) - 1, 1)) * (
                1 / then.sum() + 1 / now.sum()
            )
            alarm = feature in DECISIVE and value >= max(PSI_LIMIT, by_chance)
            measures.append(Measure(feature, "psi", value, len(samples[1]), bool(alarm)))
    return measures


def ks(reference: pd.DataFrame, current: pd.DataFrame) -> list[Measure]:
    """Kolmogorov-Smirnov on the listings that the two do not share, since it assumes independent samples."""
    left, arrived = (
        reference.drop(current.index, errors="ignore"),
        current.drop(reference.index, errors="ignore"),
    )
    tests = {
        feature: (scipy.stats.ks_2samp(*samples, method="asymp"), len(samples[1]))
        for feature in NUMERIC
        if (samples := _samples(left, arrived, feature))
    }
    corrected = holm(np.array([test.pvalue for test, _ in tests.values()]))
    return [
        measure
        for (feature, (test, count)), p in zip(tests.items(), corrected, strict=True)
        for measure in (
            Measure(feature, "ks", float(test.statistic), count),
            Measure(feature, "ks_p", float(p), count),
        )
    ]


def emd(reference: pd.DataFrame, current: pd.DataFrame) -> list[Measure]:
    """The earth mover's distance, in the feature's own unit and as a share of the reference's mean."""
    measures = []
    for feature in NUMERIC:
        if samples := _samples(reference, current, feature):
            # One supercar would otherwise move a small market by itself.
            limits = np.quantile(np.concatenate(samples), [0.01, 0.99])
            then, now = (sample.clip(*limits) for sample in samples)
            distance = float(scipy.stats.wasserstein_distance(then, now))
            measures.append(Measure(feature, "emd", distance, len(now)))
            if feature != "year" and then.mean() > 0:
                measures.append(Measure(feature, "emd_relative", distance / float(then.mean()), len(now)))
    return measures


def unknown_shares(reference: pd.DataFrame, current: pd.DataFrame) -> list[Measure]:
    """The change in the share of listings that leave a field out, which the other measures cannot see."""
    if reference.empty or current.empty:
        return []
    change = (
        current[[*NUMERIC, *CATEGORICAL]].isna().mean() - reference[[*NUMERIC, *CATEGORICAL]].isna().mean()
    )
    return [
        Measure(str(feature), "unknown_change", float(value), len(current))
        for feature, value in change.items()
    ]


def with_shift_alarms(measures: list[Measure]) -> list[Measure]:
    """Raise an alarm on each relative EMD that is large, if its KS test is significant too."""
    significant = {m.feature for m in measures if m.metric == "ks_p" and m.value < SIGNIFICANCE} & set(
        DECISIVE
    )
    return [
        replace(m, alarm=True)
        if m.metric == "emd_relative" and m.feature in significant and m.value >= EMD_LIMIT
        else m
        for m in measures
    ]


def garbled(reference: pd.DataFrame, current: pd.DataFrame) -> list[str]:
    """A sentence for each field that the source now seems to misread, judged on the same cars."""
    shared = reference.index[reference["usable"]].intersection(current.index)
    faults = []
    for feature in ("price", "mileage"):
        ratio = (current.loc[shared, feature] / reference.loc[shared, feature]).dropna()
        jumped = ~ratio.between(1 / GARBLED_FACTOR, GARBLED_FACTOR)
        if jumped.sum() >= max(SMALLEST_SAMPLE / 2, GARBLED_SHARE * len(ratio)):
            faults.append(
                f"The {feature} of {jumped.sum()} listings has more than doubled or halved: check the source."
            )
    return faults


def holm(p_values: np.ndarray) -> np.ndarray:
    """Return the p-values with Holm's correction for multiple tests."""
    # It is slow to import, and only drift checks and reports need it.
    from statsmodels.stats.multitest import multipletests

    return multipletests(p_values, method="holm")[1]


def _samples(
    reference: pd.DataFrame, current: pd.DataFrame, feature: str
) -> tuple[pd.Series, pd.Series] | None:
    then, now = (frame[feature][frame["usable"]].dropna() for frame in (reference, current))
    return (then, now) if min(len(then), len(now)) >= SMALLEST_SAMPLE else None


def _decile_counts(then: pd.Series, now: pd.Series) -> np.ndarray:
    edges = np.unique(np.quantile(then, np.arange(1, BINS) / BINS))
    return np.array([np.bincount(np.searchsorted(edges, s), minlength=len(edges) + 1) for s in (then, now)])


def _value_counts(then: pd.Series, now: pd.Series) -> np.ndarray:
    common = then.value_counts().sort_index().nlargest(BINS - 1).index
    return np.array([np.bincount(common.get_indexer(s) + 1, minlength=len(common) + 1) for s in (then, now)])
