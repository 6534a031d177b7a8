"""The section on how the market moved."""

from forecourt.analysis import periods
from forecourt.analysis.report import charts
from forecourt.analysis.report.exhibit import Exhibit, Topics
from forecourt.analysis.report.words import basis, change, is_clear
from forecourt.analysis.study import Study
from forecourt.analysis.support import require, some
from forecourt.drift.distributions import PSI_LIMIT
from forecourt.pricing.index import TOO_FEW_WEEKS, adjusted_prices, price_index

# Each backtest trains a whole price model.
BACKTEST_CARS = 20_000
# Between smaller stocks, chance alone can carry the PSI past its limit.
PSI_CARS = 500


def _index(study: Study) -> Exhibit:
    periods.require_time(study.cars)
    table = price_index(adjusted_prices(study.whole.listings, study.unit))
    require(len(table), TOO_FEW_WEEKS)
    known = table.dropna()
    moved = known[["index", "low", "high"]].iloc[-1] - 100
    first, last = (day.date() for day in known["week"].iloc[[0, -1]])
    plot = charts.lines("Constant-quality index", {"": known}, ("week", ""), ("index", "index"), dots=True)
    return Exhibit(
        "What the same kind of car, at the same age, was first offered for: 100 in the first week, with a "
        "90% interval. Each week rests on its own new cars, whose raw median stands beside it.",
        {"Price index": table},
        [plot.add_hline(100, line=charts.GUIDE)],
        f"From the week of {first} to that of {last}, like-for-like asking prices changed by "
        f"{change(moved, 'index')[:-1]}, a 90% interval)"
        f"{'' if is_clear(moved) else ', which is no measurable change'}.",
    )


def _drift(study: Study) -> Exhibit:
    spans = periods.periods(study.cars)
    table = periods.drift_between(study.history, spans)
    full = table[table["basis"] == "full"]
    highest = full.max(numeric_only=True)
    finding = (
        f"The spread of prices on offer {'moved' if highest['price_psi'] >= PSI_LIMIT else 'was stable'} "
        f"between periods (highest PSI {highest['price_psi']:.3f})."
    )
    if highest["model_psi"] >= PSI_LIMIT:
        finding += " The mix of models moved, as it also does when a search starts or stops."
    return Exhibit(
        "PSI, KS and the earth mover's distance (EMD) compare the adverts on offer in two periods, "
        f"whatever their mix. A PSI under {PSI_LIMIT:.2f} is customarily stable, and EMD is in "
        f"{study.currency}. The disjoint rows leave out cars seen in both, as the KS test requires; its p "
        "has Holm's correction.",
        {"Periods": spans, "Drift between periods": table},
        finding=finding if full[["listings_then", "listings_later"]].min(axis=None) >= PSI_CARS else "",
    )


def _backtests(study: Study) -> Exhibit:
    spans, cars = periods.periods(study.cars), some(study.cars, BACKTEST_CARS)
    table = periods.backtests(cars, spans, study.unit)
    curves = {
        f"trained on period{'s 1 to' if arm == 'cumulative' and through > 1 else ''} {through}": rows
        for (through, arm), rows in table.groupby(["trained_through", "training"])
    }
    axes = ("tested_on", "period tested"), ("mape_pct", "MAPE, %")
    last = table[(table["tested_on"] == table["tested_on"].max()) & (table["training"] == "cumulative")]
    stale, fresh = last.iloc[0], last.iloc[-1]
    days = spans.set_index("period")["last_day"].dt.date
    findings = [
        f"On {fresh['cars']:,} cars that came after {days[fresh['trained_through']]}, a model trained up to "
        f"that day is off by {fresh['mape_pct']:.1f}%, and its range holds {fresh['covered_pct']:.0f}%.",
        f"One that stopped learning on {days[stale['trained_through']]} is off by {stale['mape_pct']:.1f}%.",
    ]
    return Exhibit(
        "Forecourt's model, trained on one period (single) or on all up to it (cumulative), prices later "
        "cars that it has not seen, without the daily re-levelling. Periods differ in their mix, so "
        "compare models within a tested period. A positive bias is an estimate too high. On "
        f"{basis(len(cars), study)}.",
        {"Backtests": table},
        [charts.lines("Error on later cars", curves, *axes, dots=True).update_xaxes(dtick=1)],
        " ".join(findings[: len(last)]),
    )


TOPICS: Topics = {"The price index": _index, "Drift between periods": _drift, "Backtests": _backtests}
