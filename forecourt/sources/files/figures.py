"""Finds the address, the year, the mileage and the price by their cells, in columns of unknown name."""

import re
from dataclasses import replace

import pandas as pd

from forecourt.dictionary import NUMBER
from forecourt.listings.arrays import map_distinct
from forecourt.listings.currencies import currencies_in
from forecourt.listings.numbers import read_number
from forecourt.listings.units import distance_unit, scale_of, units_beside
from forecourt.sources.advert_ids import numbered_id
from forecourt.sources.files.columns import BY_ITS_CELLS, RECOGNISED_SHARE, Column, columns_for, holds_years
from forecourt.sources.files.dates import year_parser
from forecourt.sources.files.extras import extra_name
from forecourt.sources.files.headers import file_words, header_words, names_a_person, names_a_price
from forecourt.sources.files.options import ImportOptions
from forecourt.sources.files.scales import can_be_prices
from forecourt.sources.values import year

# A column of years needs this many different ones. Expiry years, of inspections or warranties, have fewer.
_LEAST_YEARS = 5
# A column's median distance must reach this, or it may be the range of a battery or a tank.
_LEAST_MILEAGE = 2_000
# Bare numbers are recognised only from this many rows, and this rank correlation with the year.
_LEAST_ROWS, _LEAST_CORRELATION = 10, 0.2
_LONGEST_FIGURE = 40
# What a file's typical car covers in a year, in km or miles.
_DISTANCE_A_YEAR = (2_500, 45_000)
_WEB_ADDRESS = re.compile(r"https?://[^\s|,]+")
_PICTURE = re.compile(r"(?i)\.(?:jpe?g|png|webp|gif|avif)\b|im(?:g|age)|[pf]h?oto|thumb|picture|cdn|media")
# A column with this many different addresses links to adverts, since no file comes from so many searches.
_MOST_SEARCHES = 200
# A number, perhaps beside a short word such as a currency's local name.
_BARE_SUM = re.compile(r"(?:[^\W\d]{1,6}\.? ?)?\d[\d\s.,'’]*(?:[^\W\d]{1,8}\.?)?")


def with_figures(columns: list[Column], options: ImportOptions, needs_price: bool = False) -> list[Column]:
    """Give each missing field to the unrecognised column whose cells fit it best.

    If two columns fit equally well, neither is taken. With `needs_price`, as in an import, a column of bare
    numbers may be taken for the price.
    """
    for field, evidence in (
        ("url", _address_evidence),
        ("year", _year_evidence),
        ("mileage", _mileage_evidence),
        ("price", _price_evidence),
    ):
        if columns_for(field, columns) or (field == "year" and columns_for("age", columns)):
            continue
        free = [
            column
            for column in columns
            if column.field is None
            and 2 * column.cells.count() > len(column.cells)
            and extra_name(column) not in options.extras
        ]
        scores = [evidence(column, options) for column in free]
        if field == "mileage" and not any(scores):
            scores = [_behaves_as_mileage(column, columns, options) for column in free]
        if field == "price" and needs_price and not any(scores):
            scores = [_behaves_as_price(column, columns, options) for column in free]
        if any(scores) and scores.count(max(scores)) == 1:
            found = free[scores.index(max(scores))]
            columns = [replace(c, field=field, why=BY_ITS_CELLS) if c is found else c for c in columns]
    return columns


def _numbers(column: Column) -> pd.Series:
    return map_distinct(column.cells, read_number, NUMBER)


def _is_figure(text: str) -> bool:
    return len(text) < _LONGEST_FIGURE and re.match(r"\D{0,6}\d", text) is not None


def _address_evidence(column: Column, options: ImportOptions) -> int:
    """Score a column as the advert's address: 1 if most cars have their own, and 2 if it is numbered too."""
    is_address = column.share(lambda text: _WEB_ADDRESS.fullmatch(text) and not _PICTURE.search(text))
    if is_address < RECOGNISED_SHARE or _PICTURE.search(column.header.name):
        return 0
    # In a file of many days, each advert comes many times.
    if column.cells.nunique() < min(RECOGNISED_SHARE * column.cells.count(), _MOST_SEARCHES):
        return 0
    if names_a_person(column.header.name):
        return 0
    return 1 + (column.share(numbered_id) >= RECOGNISED_SHARE)


def _year_evidence(column: Column, options: ImportOptions) -> int:
    name = column.header.name
    if names_a_price(name) or names_a_person(name) or not holds_years(column.commonest, _LEAST_YEARS):
        return 0
    years = map_distinct(column.cells, year, NUMBER)
    return int(years.nunique() >= _LEAST_YEARS and years.quantile(0.9) <= options.today.year)


def _mileage_evidence(column: Column, options: ImportOptions) -> int:
    if column.share(_is_figure) < RECOGNISED_SHARE or file_words("car_facts").find(column.header.name):
        return 0
    in_cells = column.share(lambda text: distance_unit(units_beside(text))) >= RECOGNISED_SHARE
    if not in_cells and not distance_unit(column.header.units):
        return 0
    # A warranty's or a service's distance is one of a few.
    is_varied = column.cells.nunique() >= min(len(column.cells) / 2, 2 * _LEAST_ROWS)
    return int(is_varied and _numbers(column).median() * scale_of(column.header.units) >= _LEAST_MILEAGE)


def _may_be_asking_price(column: Column) -> bool:
    is_other_sum = "not_asking" in file_words("sums").find_all(header_words(column.header.name))
    return not is_other_sum and column.share(_is_figure) >= RECOGNISED_SHARE


def _price_evidence(column: Column, options: ImportOptions) -> int:
    """Score a column as the price.

    It gets a point for the market's currency, in its name or its cells, and one for a word such as 'price'.
    """
    if not _may_be_asking_price(column):
        return 0
    has_currency = (
        options.currency in column.header.currencies
        or column.share(lambda text: options.currency in currencies_in(text)) >= RECOGNISED_SHARE
    )
    points = has_currency + (file_words("sums").find(header_words(column.header.name)) == "asking")
    median = _numbers(column).median() * scale_of(column.header.units)
    return points if points and can_be_prices(median, options.currency) else 0


def _behaves_as_mileage(column: Column, columns: list[Column], options: ImportOptions) -> int:
    """Score 1 for bare numbers that grow with a car's age, by about what cars are driven in a year."""
    is_bare = column.share(lambda text: re.fullmatch(r"[\d\s.,'’]+", text)) >= RECOGNISED_SHARE
    if not is_bare or column.header.currencies or file_words("sums").find(header_words(column.header.name)):
        return 0
    if (cars := _beside_years(column, columns, options)) is None:
        return 0
    # The file may be years old, but it is no older than its newest car.
    a_year = (cars["figure"] / (cars["year"].max() + 1 - cars["year"])).median()
    return int(
        _growth_with_year(cars) <= -2 * _LEAST_CORRELATION
        and _DISTANCE_A_YEAR[0] <= a_year <= _DISTANCE_A_YEAR[1]
    )


def _behaves_as_price(column: Column, columns: list[Column], options: ImportOptions) -> int:
    """Score 1 for round sums that cars can cost and that are larger for newer cars."""
    if not _may_be_asking_price(column) or column.header.currencies:
        return 0
    if column.share(lambda text: _BARE_SUM.fullmatch(text) and not units_beside(text)) < RECOGNISED_SHARE:
        return 0
    if (cars := _beside_years(column, columns, options)) is None:
        return 0
    sums = cars["figure"]
    # A car's weight grows with its year too, but the heaviest are not twice the lightest.
    is_spread = sums.quantile(0.95) >= 2 * sums.quantile(0.05)
    is_round = (sums % 10).isin((0, 5, 9)).mean() >= RECOGNISED_SHARE
    grows = _growth_with_year(cars) >= _LEAST_CORRELATION
    return int(is_spread and is_round and grows and can_be_prices(sums.median() / 2, options.currency))


def _beside_years(column: Column, columns: list[Column], options: ImportOptions) -> pd.DataFrame | None:
    """The `figure` and the `year` of each row that has both, or None if those are too few to show a trend."""
    if not (years := columns_for("year", columns)):
        return None
    parsed = years[0].parsed(year_parser(years[0].sample(), options))
    built = pd.Series(parsed.get("year"), column.cells.index, NUMBER)
    cars = pd.DataFrame({"figure": _numbers(column), "year": built}).dropna()
    cars = cars[(cars["figure"] > 0) & (cars["year"] <= options.today.year + 1)]
    is_varied = cars["figure"].nunique() >= _LEAST_ROWS / 2 and cars["year"].nunique() > 1
    return cars if len(cars) >= _LEAST_ROWS and is_varied else None


def _growth_with_year(cars: pd.DataFrame) -> float:
    return cars["figure"].rank().corr(cars["year"].rank())
