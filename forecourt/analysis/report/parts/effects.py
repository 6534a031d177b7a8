"""The section on what moves prices."""

import pandas as pd
from plotly.graph_objects import Figure

from forecourt.analysis import hedonic
from forecourt.analysis.cars import model_names
from forecourt.analysis.depreciation import MILEAGE_STEP, MIN_MODEL_CARS, depreciation
from forecourt.analysis.report import charts
from forecourt.analysis.report.exhibit import Exhibit, Topics
from forecourt.analysis.report.words import change, is_clear, listed, signed
from forecourt.analysis.study import Study
from forecourt.analysis.support import ALPHA, require
from forecourt.analysis.terms import MAX_ITEMS, MIN_VALUE_CARS
from forecourt.display.phrases import distance
from forecourt.listings.plausibility import CLASSIC_AGE

# The customary line past which a term's own effect is hard to tell from the others'.
HIGH_VIF = 10
DEPRECIATION_MODELS = 25
_AXIS = "change in asking price, %"


def _regression(study: Study) -> Exhibit:
    fit = study.regression
    table = _of(fit, "wear", "detail", "curve")
    wear = [
        f"{change(row)} for {row['term'].split(', +')[1].replace('1 year', 'a year')} more"
        + ("" if is_clear(row) else ", which could be chance")
        for _, row in _of(fit, "wear").iterrows()
    ]
    median = f"{fit.median_age:.1f} years old with {distance(fit.median_mileage, study.unit)}"
    return Exhibit(
        f"OLS on the log prices of {fit.cars:,} cars under {CLASSIC_AGE} years old (R² "
        f"{fit.r_squared:.3f}), with a level for each model and a rate of ageing for each common one; the "
        "age row pools those rates. Each effect holds the other terms, the commonest trims and the date "
        "fixed, so a fuel's is at equal engine size and gearbox. Age and mileage are centred on the median "
        f"car, {median}. Intervals come from {hedonic.DRAWS} bootstrap draws of {fit.clusters} "
        f"{fit.clustered_by}. An effect is “clear” if it survives Holm's correction. These are "
        "associations: whatever else comes with a trait is in its effect.",
        {"Hedonic effects": table},
        [_plot("Effects between cars of the same model", _of(fit, "wear", "detail"))],
        f"At the median car, {median}, asking prices change by {' and by '.join(wear)}." if wear else "",
    )


def _assumptions(study: Study) -> Exhibit:
    fit = study.regression
    rejected = fit.assumptions["test"][fit.assumptions["p"] < ALPHA].str.split(": ").str[1]
    tangled = fit.effects["term"][fit.effects["vif"] > HIGH_VIF]
    note = f"The data rejects {listed(rejected)}" if len(rejected) else "The data rejects neither assumption"
    note += "; the intervals rely on neither. "
    note += (
        f"These terms have a VIF over {HIGH_VIF}, so their effects are hard to tell apart: "
        f"{'; '.join(tangled)}."
        if len(tangled)
        else f"No term has a variance inflation factor (VIF) over {HIGH_VIF}."
    )
    return Exhibit(note, {"Assumption tests": fit.assumptions})


def _damage(study: Study) -> Exhibit:
    table = _of(study.regression, "damage")
    require(
        len(table), f"No kind of damage or repair is stated for {MIN_VALUE_CARS} cars and absent in others."
    )
    clear = [
        f"{change(row)} for {'each ' if 'panel' in row['term'] else ''}{row['term'].replace(', +1', '')}"
        for _, row in table[table["clear"]].iterrows()
    ]
    return Exhibit(
        "From the same regression. A panel or a damage record that an advert leaves out counts as sound.",
        {"Damage effects": table},
        [_plot("Damage and repairs", table)],
        f"Asking prices differ by {listed(clear)}." if clear else "No effect of damage is clear of chance.",
    )


def _equipment(study: Study) -> Exhibit:
    too_few = f"No item of equipment is listed for {MIN_VALUE_CARS} cars and absent in others."
    require(study.cars["equipment"].count() >= MIN_VALUE_CARS, too_few)
    fit = hedonic.hedonic_regression(study.cars, study.unit, by_item=True)
    table = _of(fit, "equipment").sort_values("effect_pct", ascending=False)
    require(len(table), too_few)
    return Exhibit(
        f"The same regression with up to {MAX_ITEMS} items in place of their count: those that divide the "
        "cars most evenly. Items come in packs, so each also stands for those that come with it.",
        {"Equipment effects": table},
        [_plot("Equipment", table)],
        _largest(table, "items of equipment"),
    )


def _regions(study: Study) -> Exhibit:
    table = _of(study.regression, "location").sort_values("effect_pct", ascending=False)
    require(len(table), f"No two locations have {MIN_VALUE_CARS} cars each.")
    return Exhibit(
        "From the same regression: the commonest locations, against the commonest of all.",
        {"Regional effects": table},
        [_plot("Locations", table)],
        _largest(table, "locations"),
    )


def _depreciation(study: Study) -> Exhibit:
    cars = study.all_cars
    table = depreciation(cars, model_names(cars)).nlargest(DEPRECIATION_MODELS, "cars")
    require(len(table), f"No model has {MIN_MODEL_CARS} cars that differ enough in age and mileage.")
    table = table.reset_index(names="model").sort_values("per_year_pct", ascending=False, ignore_index=True)
    slowest, quickest = table.iloc[0], table.iloc[-1]
    finding = (
        f"Among the common models, a year with its usual mileage changes the price by "
        f"{signed(slowest['per_year_pct'])} for the {slowest['model']} and by "
        f"{signed(quickest['per_year_pct'])} for the {quickest['model']}"
        f"{'.' if slowest['low'] > quickest['high'] else ', a gap that could be chance.'}"
    )
    return Exhibit(
        "A straight line through each model's log prices. “Per year” includes the mileage that comes with a "
        f"year; the last two columns part the year from each {MILEAGE_STEP:,} {study.unit}. It compares "
        "older cars with newer ones today, so it includes changes of generation and is no forecast.",
        {"Depreciation": table},
        [
            charts.intervals(
                "A year older, with its usual mileage", table["model"], table, "per_year_pct", _AXIS
            )
        ],
        finding if len(table) > 1 else "",
    )


def _of(fit: hedonic.Regression, *kinds: str) -> pd.DataFrame:
    return fit.effects[fit.effects["kind"].isin(kinds)].drop(columns="kind")


def _plot(title: str, table: pd.DataFrame) -> Figure:
    return charts.intervals(title, table["term"], table, "effect_pct", _AXIS)


def _largest(table: pd.DataFrame, what: str) -> str:
    clear = table[table["clear"]]
    if clear.empty:
        return f"Of {len(table)} {what} tested, none has an effect that is clear of chance."
    largest = clear.loc[clear["effect_pct"].abs().idxmax()]
    return (
        f"Of {len(table)} {what} tested, {len(clear)} {'has' if len(clear) == 1 else 'have'} a clear effect. "
        f"The largest is {largest['term']}: {change(largest)}."
    )


TOPICS: Topics = {
    "The hedonic regression": _regression,
    "Its assumptions": _assumptions,
    "Damage": _damage,
    "Equipment": _equipment,
    "Regions": _regions,
    "Depreciation by model": _depreciation,
}
