"""The section on how quickly cars go."""

import pandas as pd
from plotly.graph_objects import Figure

from forecourt.analysis.report import charts
from forecourt.analysis.report.exhibit import Exhibit, Topics
from forecourt.analysis.report.words import change, is_clear
from forecourt.analysis.study import Study
from forecourt.analysis.support import MIN_CARS, require
from forecourt.liquidity.curves import MIN_AT_RISK, median_days, survival_curves
from forecourt.liquidity.price_to_value import QUANTILES, first_ratings, price_to_value_by_period
from forecourt.pricing.rating import Rating
from forecourt.pricing.segment import SEGMENTS, segment

_CURVE_AXES = ("day", "days on the market"), ("survival", "share still on the market")


def _price_to_value(study: Study) -> Exhibit:
    table = price_to_value_by_period(study.history, study.fair)
    table = table[table["listings"] >= MIN_CARS]
    require(len(table), f"None of the days looked at has {MIN_CARS} adverts with a fair price.")
    shares = [*QUANTILES, "sd"]
    table = table.drop(columns=shares).join(100 * table[shares].add_suffix("_pct"))
    band = table.rename(columns={"lower_quartile_pct": "low", "upper_quartile_pct": "high"})
    plot = charts.lines(
        "Price-to-value: the median and the middle half",
        {"": band},
        ("date", ""),
        ("median_pct", "above the fair price, %"),
        dots=True,
    )
    return Exhibit(
        "How far the adverts on offer on each day stood above their fair prices of that day.",
        {"Price-to-value by period": table},
        [plot.add_hline(0, line=charts.GUIDE)] if len(table) > 1 else [],
    )


def _survival(study: Study) -> Exhibit:
    overall = survival_curves(study.spells)
    require(len(overall), f"A survival curve needs {MIN_AT_RISK} cars that were watched together.")
    medians = median_days(overall)
    names = {True: "arrived while we watched", False: "found in place"}
    plot = _curves(
        "Time on the market", {names[known]: curve for known, curve in overall.groupby("start_known")}
    )
    return Exhibit(
        "Kaplan-Meier curves, with re-posts joined and cars still on offer counted for as long as they were "
        "watched. For stock found in place the start is unknown, and days count from the first sighting.",
        {"Median days": medians, "Survival curves": overall},
        [plot],
        _median_in_words(overall[overall["start_known"]]),
    )


def _survival_by_group(study: Study) -> Exhibit:
    spells, listings = study.spells, study.whole.listings
    ratings = first_ratings(study.history, study.model, study.model.calibration, study.estimates)
    groupings = {
        "segment": (segment(listings), list(SEGMENTS)),
        "first rating": (listings["key"].map(ratings.set_axis(study.history.listings["key"])), [*Rating]),
    }
    tables, plots = {}, []
    for by, (groups, order) in groupings.items():
        table = survival_curves(spells, groups).query("start_known")
        curves = {str(name): table[table["group"] == name] for name in order if name in set(table["group"])}
        if len(curves) > 1:
            medians = median_days(table).drop(columns="start_known").set_index("group")
            tables[f"Median days by {by}"] = medians.loc[list(curves)].reset_index()
            plots.append(_curves(f"By {by}", curves))
    require(tables, f"No two segments or ratings have {MIN_AT_RISK} cars whose arrival was seen.")
    return Exhibit(
        "For cars whose arrival was seen. The rating is that of the first asking price, since a later cut "
        "would credit a cheap rating with the days before it.",
        tables,
        plots,
    )


def _lasso(study: Study) -> Exhibit:
    cox = study.cox
    path = cox.path.assign(
        low=lambda p: p["concordance"] - p["error"], high=lambda p: p["concordance"] + p["error"]
    )
    chosen = path[path["chosen"]].iloc[0]
    by_term = dict(list(cox.path_coefficients.groupby("term")))
    # The terms that enter first, as many as there are colours.
    first = cox.path_coefficients.query("coefficient != 0")["term"].unique()[: len(charts.COLOURS)]
    used = f"{f'a random {cox.cars:,} of ' if cox.cars < cox.eligible_cars else ''}the {cox.eligible_cars:,}"
    penalty = ("penalty", "penalty")
    plots = [
        charts.lines(
            "Concordance on held-out cars, ± one standard error",
            {"": path},
            penalty,
            ("concordance", "Harrell's C"),
        ),
        charts.lines(
            "The first terms to enter",
            {term: by_term[term] for term in first},
            penalty,
            ("coefficient", "log hazard ratio per SD"),
        ),
    ]
    return Exhibit(
        f"A Cox model of {used} cars whose arrival was seen, with "
        f"{cox.exits:,} exits. The dotted line is the largest penalty within a standard error of the best. "
        f"It keeps {chosen['terms']} of {len(by_term)} terms, and ranks {cox.concordance:.0%} of pairs "
        "rightly, where a coin would rank 50%.",
        {"LASSO path": cox.path, "LASSO coefficients": cox.path_coefficients},
        [
            plot.update_xaxes(type="log", dtick=1, autorange="reversed").add_vline(
                chosen["penalty"], line=charts.GUIDE
            )
            for plot in plots
        ],
    )


def _hazard_ratios(study: Study) -> Exhibit:
    cox = study.cox
    table = cox.hazard_ratios
    price = 100 * (table[["hazard_ratio", "low", "high"]].iloc[0] - 1)
    plot = charts.intervals(
        "Hazard ratios", table["term"], table, "hazard_ratio", "slower ← ratio → quicker", 1
    )
    return Exhibit(
        "The chosen terms, refitted without the penalty. A ratio over 1 means a higher daily chance of "
        "going. The intervals do not allow for the choosing. Where a term is not proportional, its effect "
        f"up to day {cox.split_day} differs from its effect later, and its ratio is an average.",
        {"Hazard ratios": table, "Proportionality": cox.proportionality},
        [plot],
        f"Asking 10% more for the same fair price goes with a change of {change(price, 'hazard_ratio')} in "
        f"the daily chance of going{'' if is_clear(price) else ', which could be chance'}.",
    )


def _days_by_price(study: Study) -> Exhibit:
    table = study.cox.median_days
    require(table["median_days"].count() > 1, "Half of the typical cars have not gone within the history.")
    plot = charts.lines(
        "Median days against price-to-value",
        {"": table},
        ("price_to_value", "asking price ÷ fair price"),
        ("median_days", "median days on the market"),
    )
    return Exhibit(
        "For a typical car held at one price, by the Cox model. A cheap advert may be cheap for a reason "
        "that the model cannot see, so the line is no promise of what a cut would do.",
        {"Median days by price-to-value": table},
        [plot.update_yaxes(rangemode="tozero").add_vline(1, line=charts.GUIDE)],
    )


def _curves(title: str, curves: dict[str, pd.DataFrame]) -> Figure:
    plot = charts.lines(title, curves, *_CURVE_AXES, shape="hv")
    return plot.update_yaxes(range=[0, 1], tickformat=".0%").add_hline(0.5, line=charts.GUIDE)


def _median_in_words(curve: pd.DataFrame) -> str:
    if curve.empty:
        return "Too few cars have arrived during the watch to tell how long they stay."
    median = median_days(curve).iloc[0]
    if pd.isna(median["median"]):
        end = curve.iloc[-1]
        return (
            f"After {end['day']} days, as far as the history reaches, {end['survival']:.0%} of cars remain."
        )
    high = "more than the history shows" if pd.isna(median["high"]) else f"{median['high']:.0f}"
    return f"Half of the cars are gone within {median['median']:.0f} days ({median['low']:.0f} to {high})."


TOPICS: Topics = {
    "Price-to-value": _price_to_value,
    "Survival": _survival,
    "Survival by group": _survival_by_group,
    "The LASSO path": _lasso,
    "Hazard ratios": _hazard_ratios,
    "Days against price": _days_by_price,
}
