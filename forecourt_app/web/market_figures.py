"""The charts of the Market and Health pages. Each function returns None if there is nothing to draw."""

from collections.abc import Sequence

import pandas as pd

from forecourt.display.phrases import money, percent
from forecourt.display.tables import rows
from forecourt.drift.distributions import DECISIVE, PSI_LIMIT
from forecourt.liquidity.days import day_numbers
from forecourt.listings.snapshot import Completeness
from forecourt.markets import MarketRow
from forecourt.pricing.accuracy import COVERAGE
from forecourt_app.web import formats
from forecourt_app.web.charts import Chart, date_axis, number_axis

# Survival curves end at this many days. In most markets, three quarters of the cars have gone by then.
LONGEST_STAY = 120
# A week with fewer cars than this gets no dot, since it would mostly show chance.
FEWEST_DRAWN = 10


def price_index(index: pd.DataFrame) -> Chart | None:
    if len(index) < 2:
        return None
    days, last = day_numbers(index, "week"), index["index"].iloc[-1]
    chart = Chart(
        f"The price index, from 100 in the week of {formats.day(index['week'].iloc[0])} to {last:.1f}.",
        date_axis(days),
        number_axis([*index["low"], *index["high"], 98, 102], "Index", least_step=1),
    )
    chart.band(days, index["low"], index["high"], "s1")
    chart.line(days[[0, -1]], [100, 100], "rule")
    chart.line(days, index["index"], "s1")
    return chart


def stock(flows: pd.DataFrame) -> Chart | None:
    if not flows["inflow"].count():
        return None
    days, cars = day_numbers(flows, "last_day"), flows["stock"]
    chart = Chart(
        f"Cars on offer each day, from {cars.iloc[0]:,} to {cars.iloc[-1]:,}.",
        date_axis(days),
        number_axis([0, *cars], "Cars", least_step=1),
    )
    chart.band(days, 0 * cars, cars, "s1")
    chart.line(days, cars, "s1")
    return chart


def inflow_and_outflow(flows: pd.DataFrame) -> Chart | None:
    """Chart new and gone cars a day, as seven-day means, since adverts follow the day of the week.

    A count that follows a gap is spread over it: 90 new cars since three days ago are 30 a day.
    """
    if flows["inflow"].count() < 2:
        return None
    looks = flows.set_index("last_day")[["inflow", "outflow"]].rename_axis("date")
    daily = looks.div(looks.index.diff().days, axis=0).iloc[1:].asfreq("D", method="bfill")
    means = daily.rolling(7, min_periods=1).mean().where(daily.notna()).reset_index()
    days = day_numbers(means, "date")
    chart = Chart(
        "New and gone cars a day, each as the mean of seven days.",
        date_axis(days),
        number_axis([0, *means["inflow"], *means["outflow"]], "Cars a day", least_step=1),
    )
    chart.line(days, means["inflow"], "s1", "New")
    chart.line(days, means["outflow"], "s2", "Gone")
    return chart


def depreciation(market: MarketRow, prices: pd.DataFrame, names: Sequence[str]) -> Chart | None:
    prices = prices[prices["name"].isin(names) & prices["name"].duplicated(keep=False)]
    if prices.empty:
        return None
    chart = Chart(
        f"Asking price by age, for {', '.join(prices['name'].unique())}.",
        number_axis(prices["age"], "Age, years", least_step=1),
        number_axis(
            [0, *prices["median_price"], *prices["like_for_like_price"]],
            f"First asking price, {market.currency}",
        ),
        keyed=True,
    )
    for number, name in enumerate(names, start=1):
        own = prices[prices["name"] == name]
        chart.line(own["age"], own["like_for_like_price"].fillna(own["median_price"]), f"s{number}", name)
        for age, price in zip(own["age"], own["median_price"], strict=True) if len(names) == 1 else ():
            chart.dot(age, price, "far", f"The median at {age:.0f} years: {money(price, market.currency)}")
    return chart


def of_known_start(curves: pd.DataFrame) -> pd.DataFrame:
    """Keep the curves of cars whose first day on the market is known, if there are any.

    A car that was already on offer in the first snapshot may have stood for any time before it.
    """
    return curves[curves["start_known"]] if curves["start_known"].any() else curves


def survival(curves: pd.DataFrame, groups: Sequence[str]) -> Chart | None:
    curves = of_known_start(curves[curves["group"].isin(groups) & (curves["day"] <= LONGEST_STAY)])
    if curves.empty:
        return None
    chart = Chart(
        f"The share of cars still on the market after each number of days: {', '.join(groups)}.",
        number_axis(curves["day"], "Days on the market", least_step=1),
        number_axis([0, 1], "Still on the market", percent),
        keyed=True,
    )
    chart.line([chart.x.low, chart.x.high], [0.5, 0.5], "rule")
    for number, group in enumerate(groups, start=1):
        if len(curve := curves[curves["group"] == group]):
            chart.band(curve["day"], curve["low"], curve["high"], f"s{number}")
            chart.line(curve["day"], curve["survival"], f"s{number}", formats.words(group))
    return chart


def errors(record: pd.DataFrame) -> Chart | None:
    return _track(record, "cars", {"median_ape": "Typical error", "median_bias": "Bias"}, 0)


def coverage(record: pd.DataFrame) -> Chart | None:
    return _track(record, "cars", {"coverage": "In range"}, 100 * COVERAGE, [80, 100])


def odds(record: pd.DataFrame) -> Chart | None:
    return _odds(record, "listings_14d", "predicted_14d", "gone_14d", "Gone")


def cuts(record: pd.DataFrame) -> Chart | None:
    return _odds(record, "cut_listings_14d", "cut_predicted_14d", "cut_share_14d", "Cut")


def _odds(record: pd.DataFrame, counted_in: str, said: str, happened: str, label: str) -> Chart | None:
    """Chart the predicted share beside the real one, for the weeks in which most outcomes are known."""
    record = record[record[counted_in] > record["cars"] / 2]
    shares = record.assign(said=100 * record[said], happened=100 * record[happened])
    return _track(shares, counted_in, {"said": "Foretold", "happened": label}, None, [0])


def _track(
    record: pd.DataFrame,
    counted_in: str,
    lines: dict[str, str],
    aim: float | None,
    shown: Sequence[float] = (),
) -> Chart | None:
    """Chart columns of the `accuracy` table, with a dot for each row that rests on enough cars.

    `counted_in` is the column that counts a row's cars, and `lines` maps each column to its label. A rule is
    drawn at `aim`, and the axis always includes the values in `shown`.
    """
    record = record[record[counted_in] >= FEWEST_DRAWN].sort_values(["last_day", "version"])
    if record.empty:
        return None
    days, values = day_numbers(record, "last_day"), record[list(lines)].to_numpy().ravel()
    chart = Chart(
        f"{' and '.join(lines.values())}, by week and model version.",
        date_axis([min(days[0], days[-1] - 13), days[-1]], margin=1),
        number_axis([*values, *shown, *([] if aim is None else [aim])], "Percent", least_step=1),
        keyed=True,
    )
    if aim is not None:
        chart.line([chart.x.low, chart.x.high], [aim, aim], "rule")
    for number, (column, label) in enumerate(lines.items(), start=1):
        chart.line(days, record[column], f"s{number}", label)
        for day, row in zip(days, rows(record), strict=True):
            about = (
                f"week of {formats.day(row['week'])}, version {row['version']}, {row[counted_in]:,.0f} cars"
            )
            chart.dot(day, row[column], f"s{number}", f"{label} {row[column]:.1f}%: {about}")
    return chart


def snapshots(shown: pd.DataFrame) -> Chart | None:
    if shown.empty:
        return None
    # Of several snapshots of one source on one day, the largest counts.
    best = shown.sort_values("listings").drop_duplicates(["date", "origin"], keep="last")
    by_day = best.groupby("date", as_index=False).agg(listings=("listings", "sum"), statuses=("status", set))
    days = day_numbers(by_day, "date")
    chart = Chart(
        f"Listings seen on each of {len(by_day)} days. The list below names each fault.",
        date_axis([min(days[0], days[-1] - 13), days[-1]], margin=0.6),
        number_axis([0, *by_day["listings"]], "Listings seen", least_step=1),
    )
    for day, row in zip(days, by_day.itertuples(), strict=True):
        status = row.statuses.pop() if len(row.statuses) == 1 else Completeness.PARTIAL.value
        chart.bar(day, row.listings, status, f"{formats.day(row.date)}: {row.listings:,} listings, {status}")
    return chart


def drift(measures: pd.DataFrame) -> Chart | None:
    psi = measures[(measures["metric"] == "psi") & measures["feature"].isin(DECISIVE)]
    psi = psi.drop_duplicates(["date", "feature"])
    if psi["date"].nunique() < 2:
        return None
    chart = Chart(
        "The population stability index of each feature, by day.",
        date_axis(day_numbers(psi, "date")),
        number_axis([0, 1.1 * PSI_LIMIT, *psi["value"]], "PSI against the training day"),
    )
    chart.line([chart.x.low, chart.x.high], [PSI_LIMIT] * 2, "rule", "Limit")
    for number, feature in enumerate(DECISIVE, start=1):
        own = psi[psi["feature"] == feature]
        chart.line(day_numbers(own, "date"), own["value"], f"s{number}", formats.words(feature))
    return chart
