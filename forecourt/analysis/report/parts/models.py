"""The section that compares price models."""

from forecourt.analysis import models
from forecourt.analysis.report import charts
from forecourt.analysis.report.exhibit import Exhibit, Topics
from forecourt.analysis.report.words import basis, is_clear
from forecourt.analysis.study import Study


def _tiers(study: Study) -> Exhibit:
    table = models.errors_by_tier(study.held_out)
    overall = table.iloc[-1]
    return Exhibit(
        "The plainest estimate is the median price of the same version (model and trim) and year; failing "
        "that of the model and year, of the model, and of the market. It is measured out of fold, on "
        f"{basis(len(study.cars), study)}.",
        {"Comparable median by tier": table},
        finding=f"{study.typical or ''} In cross-validation on all cars, with or without a verdict, ".lstrip()
        + "Forecourt's model is off by "
        f"{overall['forecourt_mape_pct']:.1f}% on average, and the median of comparable cars by "
        f"{overall['comparable_median_mape_pct']:.1f}%.",
    )


def _comparison(study: Study) -> Exhibit:
    table = models.compare(study.sample, study.inputs)
    rival = table[table["model"] != models.FORECOURT].iloc[0]
    gap = rival["behind_points"]
    standing = (
        f"is {abs(gap):.2f} points {'behind' if gap > 0 else 'ahead of'} Forecourt's model"
        if is_clear(rival)
        else "cannot be told apart from Forecourt's model"
    )
    return Exhibit(
        f"Every model learns from and is tried on the same folds of {basis(len(study.sample), study)}. "
        "The others have fixed, ordinary settings. The recipe is LightGBM with TF-IDF names and early "
        "stopping; it and the comparable median do not know the date. The interval is that of the gap to "
        f"Forecourt's MAPE, car by car. The mean error is in {study.currency}.",
        {"Model comparison": table},
        [charts.bars("Mean error out of fold", table["model"], table["mape_pct"], "MAPE, %")],
        f"The best of {len(table) - 1} other methods, {rival['model']}, {standing}, "
        f"on {basis(len(study.sample), study)}.",
    )


TOPICS: Topics = {"The comparable median": _tiers, "Other models": _comparison}
