"""A new model and a day's drift check, in Markdown, to be read at a glance."""

import datetime as dt
from collections.abc import Mapping, Sequence

from forecourt.display.markdown import as_text, table
from forecourt.display.phrases import UNKNOWN
from forecourt.drift.distributions import DECISIVE, EMD_LIMIT, PSI_LIMIT
from forecourt.drift.measure import NEW_LISTINGS, Measure
from forecourt.drift.promotion import Contest
from forecourt.drift.triggers import described
from forecourt.liquidity.cuts import CUT_DAYS
from forecourt.liquidity.hazard import HORIZONS
from forecourt.pricing.accuracy import BASES, CHAMPION, TypicalError

Errors = Mapping[str, float]

_PRICE_FIGURES = {
    "median_ape": "Typical error (median)",
    "mape": "Mean error",
    "median_bias": "Bias (above zero is too high)",
    "coverage": "Prices inside the 90% range",
}
_SHIFTS = {
    "psi": ("PSI", ".2f"),
    "emd_relative": ("Shift (EMD)", ".1%"),
    "unknown_change": ("Left blank", "+z.0%"),
}
_DECAY = _PRICE_FIGURES | {"median_error": _PRICE_FIGURES["median_ape"]}


def model_card(
    title: str,
    reason: str,
    trained_through: dt.date,
    outcome: Contest,
    champion: int | None,
    caveats: Sequence[str],
) -> str:
    """Describe a new version in Markdown. `champion` is the version that was in use before it."""
    parts = [
        f"## {as_text(title)}: {'promoted' if outcome.promoted else 'not promoted'}",
        f"**Why it was trained:** {as_text(reason)}. It knows the market through {trained_through}.",
        f"**Challenger against champion:** {as_text(outcome.decision)}.",
        "### Prices",
        *_prices(outcome.errors, champion),
        *_odds(outcome.errors),
        *(["### Limits", "\n".join(f"- {as_text(caveat)}" for caveat in caveats)] if caveats else []),
    ]
    return "\n\n".join(parts)


def _prices(errors: Errors, champion: int | None) -> list[str]:
    typical = TypicalError.of(errors)
    prefix = next(prefix for prefix, basis in BASES.items() if basis == typical.basis)
    header = ["", "This version"]
    rows = [[words, f"{errors[prefix + name]:.1f}%"] for name, words in _PRICE_FIGURES.items()]
    about = f"Measured on {typical.cars:,} {typical.basis}."
    if champion and f"{CHAMPION}{prefix}median_ape" in errors:
        header += [f"Version {champion}", "Change"]
        for row, name in zip(rows, _PRICE_FIGURES, strict=True):
            now, then = round(errors[prefix + name], 1), round(errors[CHAMPION + prefix + name], 1)
            row += [f"{then:.1f}%", f"{now - then:+z.1f} points"]
        about += f" Version {champion}'s figures are of the same cars."
    return [table(header, rows), about]


def _odds(errors: Errors) -> list[str]:
    kinds = [(f"Gone within {days} days", "", "gone", days) for days in HORIZONS]
    kinds.append((f"Price cut within {CUT_DAYS} days", "cut_", "share", CUT_DAYS))
    rows = [
        [
            words,
            *(f"{errors[f'{prefix}{name}_{days}d']:.0%}" for name in ("predicted", share)),
            f"{errors[f'{prefix}auc_{days}d']:.2f}",
            f"{errors[f'{prefix}listings_{days}d']:,.0f}",
        ]
        for words, prefix, share, days in kinds
        if f"{prefix}auc_{days}d" in errors
    ]
    header = ["", "Foretold", "Happened", "Ranking (AUC; 0.5 is chance)", "Cars"]
    return ["### Selling odds, in a backtest", table(header, rows)] if rows else []


def drift_card(title: str, version: int | None, measures: Sequence[Measure]) -> str:
    # Windows of different lengths may hold the same cars.
    alarms = list(dict.fromkeys(f"- **{as_text(described(m))}**" for m in measures if m.alarm))
    parts = [
        f"## {as_text(title)}: {'alarm' if alarms else 'no alarm'}",
        *(["\n".join(alarms)] if alarms else []),
    ]
    if decay := [measure for measure in measures if measure.feature == NEW_LISTINGS]:
        rows = [[_decay_name(m.metric), _marked(m, ".1%"), f"{m.listings:,}"] for m in decay]
        parts += [
            f"### Version {version} on cars that it has never seen",
            table(["", "Figure", "Cars"], rows),
        ]
    shifts = {(m.feature, m.metric): m for m in measures if m.metric in _SHIFTS}
    if shifts:
        rows = [
            [
                feature,
                *(_marked(shifts.get((feature, metric)), style) for metric, (_, style) in _SHIFTS.items()),
            ]
            for feature in dict.fromkeys(feature for feature, _ in shifts)
        ]
        parts += [
            f"### Today's stock against that of version {version}'s training",
            table(["", *(name for name, _ in _SHIFTS.values())], rows),
            f"An alarm needs a PSI of {PSI_LIMIT:.2f} or a shift of {EMD_LIMIT:.0%}, beyond chance, "
            f"in one of {', '.join(DECISIVE)}. `forecourt export drift` has every figure.",
        ]
    return "\n\n".join(parts)


def _decay_name(metric: str) -> str:
    days = metric.removeprefix("bias_").removesuffix("d")
    return _DECAY.get(metric) or f"Bias over {days} days (above zero is too high)"


def _marked(measure: Measure | None, style: str) -> str:
    if measure is None:
        return UNKNOWN
    figure = f"{measure.value:{style}}"
    return f"{figure} (alarm)" if measure.alarm else figure
