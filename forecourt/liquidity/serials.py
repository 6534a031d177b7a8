"""Dates an advert by its id, on a site that numbers its adverts in order of posting.

That gives an age to stock found in place, and shows which new adverts are old ones put up again.
"""

import numpy as np
import pandas as pd

from forecourt.liquidity.days import dates_of, day_numbers, start_bounds
from forecourt.listings.arrays import AnyCars, numbers

# For each site, the highest id issued by each of some days, and those days.
Serials = dict[str, list[list[float]]]

# Fewer days or adverts could rise in order by chance.
MIN_DAYS = 5
MIN_ADVERTS = 50
# This quantile stands for a day's highest id, so that a stray id does no harm.
HIGH_QUANTILE = 0.95
# Ids are serial if they date this share of the new adverts to within a day.
MIN_DATED_SHARE = 0.6
# An id far below the rest is from another series, not from the distant past.
OLDEST_DAYS = 3 * 365


def learn_serials(listings: pd.DataFrame) -> Serials:
    earliest, latest = start_bounds(listings)
    adverts = pd.DataFrame(
        {"site": listings["site"], "id": numbers(listings, "id"), "low": earliest, "day": latest}
    )
    serials = {}
    for site, new in adverts.dropna().groupby("site"):
        marks = new.groupby("day")["id"].quantile(HIGH_QUANTILE).cummax().drop_duplicates()
        if len(new) >= MIN_ADVERTS and len(marks) >= MIN_DAYS:
            series = [marks.tolist(), marks.index.tolist()]
            days = pd.Series(_issue_days(series, new["id"].to_numpy()), new.index)
            if days.between(new["low"] - 1, new["day"] + 1).mean() >= MIN_DATED_SHARE:
                serials[str(site)] = series
    return serials


def with_serial_dates(cars: AnyCars, serials: Serials) -> AnyCars:
    """Adds `issued`, the day number of each id. It stands in for `posted` where no start is known."""
    if not serials or "site" not in cars:
        return cars
    issued = np.full(len(cars), np.nan)
    for site, series in serials.items():
        here = np.asarray(cars["site"] == site)
        issued[here] = _issue_days(series, numbers(cars, "id")[here])
    first_seen = day_numbers(cars, "first_seen")
    issued = np.clip(issued, first_seen - OLDEST_DAYS, first_seen)
    posted = np.where(np.isnan(start_bounds(cars)[0]), issued, day_numbers(cars, "posted"))
    return cars.assign(issued=issued, posted=dates_of(posted))


def _issue_days(series: list[list[float]], ids: np.ndarray) -> np.ndarray:
    marks, days = series
    inside = np.clip(ids, marks[0], marks[-1])
    days_per_id = (days[-1] - days[0]) / (marks[-1] - marks[0])
    return np.ceil(np.interp(inside, marks, days) + (ids - inside) * days_per_id)
