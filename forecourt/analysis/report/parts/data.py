"""The section on the data itself, which is of the whole market however large."""

from forecourt.analysis import quality
from forecourt.analysis.report import charts
from forecourt.analysis.report.exhibit import Exhibit, Topics
from forecourt.analysis.report.words import listed
from forecourt.analysis.study import MAX_CARS, Study
from forecourt.analysis.support import MIN_CARS
from forecourt.display.phrases import money
from forecourt.history.newest import why_cut


def _funnel(study: Study) -> Exhibit:
    listings, prices = study.whole.listings, study.all_cars["price"]
    first, today = listings["first_seen"].min().date(), study.whole.today
    span = f"on {today}" if first == today else f"from {first} to {today}"
    finding = f"Adverts seen {span}: {len(listings):,}, which give {len(prices):,} usable cars."
    plots = []
    if len(prices) >= MIN_CARS:
        low, median, high = (money(price, study.currency) for price in prices.quantile([0.1, 0.5, 0.9]))
        finding += f" The median first asking price is {median}, and four in five lie from {low} to {high}."
        plots.append(charts.histogram("Asking prices", prices, study.currency))
    if listings[["price_floor", "price_cap"]].notna().any(axis=None):
        finding += " A search filtered by price, so the cheapest or the dearest cars may be missing."
    if study.whole.since:
        finding += f" {why_cut(study.whole.since)}"
    if study.is_sampled:
        finding += f" The models and most statistics below rest on a random sample of {MAX_CARS:,} cars."
    return Exhibit(
        "A sighting is one advert in one snapshot. Each car is modelled once, at its first asking price.",
        {"Funnel": quality.funnel(study.sightings, listings, len(prices))},
        plots,
        finding,
    )


def _price_changes(study: Study) -> Exhibit:
    table = quality.price_changes(study.whole)
    cuts, rises = table.iloc[0], table.iloc[1]
    finding = (
        f"Of the cars seen on more than one day, {cuts['of_those_seen_again_pct']:.0f}% cut their price, "
        f"typically by {-cuts['median_change_pct']:.1f}% at a time, and "
        f"{rises['of_those_seen_again_pct']:.0f}% raised it."
        if cuts["changes"]
        else ""
    )
    return Exhibit(
        "A re-post at another price counts too, and a car can count in both rows.",
        {"Price changes": table},
        finding=finding,
    )


def _duplicates(study: Study) -> Exhibit:
    return Exhibit(
        f"Adverts with different ids that agree in {listed(quality.CONTENT)}. Some are re-posts and some "
        "are look-alikes. Either way they share a fold below, so that none gives away another's price.",
        {"Content duplicates": quality.duplicates(study.whole.listings)},
    )


def _missingness(study: Study) -> Exhibit:
    table, blocks = (quality.missingness(study.whole.listings), quality.missing_blocks(study.whole.listings))
    never = table["field"][table["missing_pct"] == 100]
    partly = table[table["missing_pct"].between(0, 100, inclusive="neither")].head(charts.MOST_ROWS)
    note = f"No advert states {listed(never)}. " if len(never) else ""
    note += (
        "Fields in a block go missing together, which points to a source or a form rather than to chance."
        if len(blocks)
        else "No fields go missing together in a block."
    )
    plot = charts.bars(
        "Fields that some adverts leave out", partly["field"], partly["missing_pct"], "% missing"
    )
    tables = {"Missing values": table} | ({"Blocks": blocks} if len(blocks) else {})
    return Exhibit(note, tables, [plot] if len(partly) else [])


def _engine_ranges(study: Study) -> Exhibit:
    table = quality.engine_ranges(study.whole.listings)
    beaten = table["field"][table["in_use"] & ~table["closest"]]
    finding = f"Another reading is closer for {listed(beaten)}." if len(beaten) else "The rule holds here."
    return Exhibit(
        "A range of engine sizes is read as its upper bound, and a range of power as its midpoint. Each "
        f"reading is set against the median exact value of the same model and trim. {finding}",
        {"Engine ranges": table},
    )


TOPICS: Topics = {
    "From sightings to modelled cars": _funnel,
    "Price cuts and rises": _price_changes,
    "Duplicates": _duplicates,
    "Missing values": _missingness,
    "The engine-range rule": _engine_ranges,
}
