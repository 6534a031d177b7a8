"""The section on the price model's errors."""

from forecourt.analysis import misses
from forecourt.analysis.models import out_of_fold
from forecourt.analysis.report import charts
from forecourt.analysis.report.exhibit import Exhibit, Topics
from forecourt.analysis.report.words import basis, is_clear, share_in_words
from forecourt.analysis.study import Study
from forecourt.analysis.support import MIN_CARS, require, some
from forecourt.pricing.accuracy import COVERAGE

PLOTTED_CARS = 3_000


def _residuals(study: Study) -> Exhibit:
    cars, shown = study.held_out, some(study.held_out, PLOTTED_CARS)
    axes = f"estimate, {study.currency}", f"asking price, {study.currency}"
    return Exhibit(
        f"Forecourt's model on {basis(len(cars), study)}, each priced by a fold that never saw it, at the "
        "market's level on its day. A residual is how far the asking price lies above the estimate.",
        {"Residuals": misses.residual_summary(cars)},
        [
            charts.against_diagonal(
                f"Predicted against actual, {len(shown):,} cars", shown["fair_price"], shown["price"], axes
            ),
            charts.histogram("Residuals", misses.residuals(cars), "asking price above the estimate, %"),
        ],
    )


def _large(study: Study) -> Exhibit:
    table, share = misses.large_errors(study.held_out), 100 * misses.is_large(study.held_out).mean()
    labels = table["by"] + ": " + table["group"].astype(str)
    finding = (
        f"For {share:.1f}% of cars, the price or the estimate is over {misses.LARGE_RATIO} times the other."
    )
    worst = table.loc[table["low"].where(table["cars"] >= MIN_CARS, 0).idxmax()]
    if worst["low"] > share and worst["cars"] >= MIN_CARS:
        finding += f" In the group “{labels[worst.name]}” it is {share_in_words(worst, 'large_pct')}."
    return Exhibit(
        f"An error is large when one figure is over {misses.LARGE_RATIO} times the other. Comparables are "
        "the training cars of the same model and about the same year. Age is in years.",
        {"Large errors": table},
        [charts.intervals("Cars with a large error", labels, table, "large_pct", "% of cars", share)],
        finding,
    )


def _worst(study: Study) -> Exhibit:
    return Exhibit(
        "A large miss can be the model's, or a fact that the advert left out, or a mistyped price.",
        {
            "Worst cases by ratio": misses.worst_cases(study.held_out, in_money=False),
            "Worst cases in money": misses.worst_cases(study.held_out, in_money=True),
        },
    )


def _coverage(study: Study) -> Exhibit:
    table, promised = misses.coverage(study.held_out), 100 * COVERAGE
    labels = table["estimates_from"].map("{:,.0f}".format) + table["to"].map(" to {:,.0f}".format)
    lowest = table.loc[table["covered_pct"].idxmin()]
    finding = "which falls short" if lowest["high"] < promised else "which is no measurable shortfall"
    title = "Asking prices inside the range, by estimate"
    return Exhibit(
        f"The {promised:.0f}% range is set from these same errors, so it holds overall by construction. The "
        "test is whether it holds in each quarter of the estimates; the backtests try it on later cars.",
        {"Coverage by price band": table},
        [charts.intervals(title, labels, table, "covered_pct", "% of cars", promised)],
        f"In its worst price band the {promised:.0f}% range holds the price of "
        f"{share_in_words(lowest, 'covered_pct')} of cars, {finding}.",
    )


def _modified(study: Study) -> Exhibit:
    table = misses.modification_odds(study.held_out)
    adjusted = table.iloc[-1]
    odds = f"{adjusted['odds_ratio']:.2f} ({adjusted['low']:.2f} to {adjusted['high']:.2f})"
    clear = is_clear(adjusted, of=1)
    return Exhibit(
        "The odds of a large error where the advert mentions a modification. The adjusted row holds age, "
        f"mileage, estimate and comparables fixed.{'' if clear else ' It shows no measurable difference.'}",
        {"Modification odds": table},
        finding=f"A mention of a modification multiplies the odds of a large error by {odds}."
        if clear
        else "",
    )


def _titles(study: Study) -> Exhibit:
    require(study.cars["title"].count() >= MIN_CARS, f"Fewer than {MIN_CARS} adverts have a title.")
    untitled = study.sample[study.cars.columns].assign(title=None)
    arms = {"titles": untitled}
    if untitled["trim"].notna().any():
        arms["titles and trims"] = untitled.assign(trim=None, version=None)
    denied = {words: out_of_fold(study.train(cars), cars)["fair_price"] for words, cars in arms.items()}
    table = misses.title_gain(study.sample, denied)
    gains = [
        f"{row.words} take {row.gain_points:.2f} points off the mean error"
        if row.low > 0
        else f"{row.words} bring no measurable gain"
        for row in table.itertuples()
    ]
    return Exhibit(
        f"Forecourt's model, trained again without these words, on {basis(len(untitled), study)}. A trim is "
        "often read from the title, and then the title adds little to it.",
        {"Gain from titles": table},
        finding=f"Of the adverts' words, {'; '.join(gains)}.",
    )


TOPICS: Topics = {
    "Predicted against actual": _residuals,
    "Where large errors fall": _large,
    "The worst cases": _worst,
    "Coverage of the range": _coverage,
    "Modified cars": _modified,
    "Advert titles": _titles,
}
