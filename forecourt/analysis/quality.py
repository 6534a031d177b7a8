"""What the data holds: the funnel, price changes, duplicates, gaps and the engine-range rule."""

import numpy as np
import pandas as pd
from scipy.cluster.hierarchy import fcluster, linkage

from forecourt.analysis.support import require
from forecourt.history.record import History
from forecourt.liquidity.price_steps import price_steps
from forecourt.listings.names import model_keys, name_keys
from forecourt.listings.record import DESCRIPTION, EXTRA, PANELS, extra_columns

CONTENT = ("make", "model", "trim", "year", "mileage", "fuel", "gearbox", "engine_cc", "power_hp")
ENGINE_FIELDS = ("engine_cc", "power_hp")
_BOUNDS = [f"{field}_{end}" for field in ENGINE_FIELDS for end in ("low", "high")]
# A field that is all but always there, or never, belongs to no block.
BLOCK_SHARES = (0.02, 0.98)
# Of the listings that lack either of two fields in a block, at least this share lack both.
BLOCK_OVERLAP = 0.8
MIN_RANGES = 10


def funnel(sightings: int, listings: pd.DataFrame, cars: int) -> pd.DataFrame:
    """Each `step` from sightings to modelled cars, with the rows `removed` and `left`."""
    usable = listings[listings["excluded"].isna()]
    removed = {"sightings": 0, "later sightings of the same advert": sightings - len(listings)}
    removed |= {f"excluded: {why}": count for why, count in listings["excluded"].value_counts().items()}
    described = usable[(usable["price"] > 0) & usable["year"].notna() & usable["mileage"].notna()]
    removed["no price, year or mileage"] = len(usable) - len(described)
    removed["re-posts of the same car"] = len(described) - cars
    table = pd.Series(removed).rename_axis("step").reset_index(name="removed")
    return table.assign(left=sightings - table["removed"].cumsum())


def price_changes(history: History) -> pd.DataFrame:
    """For cuts and rises: the `changes`, the `cars` with one, and their size."""
    adverts = history.listings[history.listings["excluded"].isna()].groupby("car")
    seen_again = (adverts["last_seen"].max() > adverts["first_seen"].min()).sum()
    require(seen_again, "No advert was seen on two days, so no price could be seen to change.")
    steps = price_steps(history)
    is_cut = steps["change_pct"] < 0
    rows = [
        {
            "direction": direction,
            "changes": len(these),
            "cars": these["car"].nunique(),
            "of_those_seen_again_pct": 100 * these["car"].nunique() / seen_again,
            "median_change_pct": these["change_pct"].median(),
        }
        for direction, these in {"cut": steps[is_cut], "rise": steps[~is_cut]}.items()
    ]
    return pd.DataFrame(rows)


def duplicates(listings: pd.DataFrame) -> pd.DataFrame:
    """Usable adverts with different ids and the same CONTENT, with the same price and with any."""
    usable = listings[listings["excluded"].isna() & listings["mileage"].notna()]
    require(len(usable), "No usable advert states a mileage, so none can be matched to another.")
    rows = []
    for definition, fields in {"strict": [*CONTENT, "price"], "without price": list(CONTENT)}.items():
        counts = usable.groupby(fields, dropna=False).size()
        excess = int((counts - 1).sum())
        rows.append([definition, int((counts > 1).sum()), excess, 100 * excess / len(usable), counts.max()])
    return pd.DataFrame(rows, columns=["definition", "groups", "excess_rows", "excess_pct", "largest_group"])


def missingness(listings: pd.DataFrame) -> pd.DataFrame:
    gaps = 100 * _gaps(listings).mean().sort_values(ascending=False, kind="stable")
    return gaps.rename_axis("field").reset_index(name="missing_pct")


def missing_blocks(listings: pd.DataFrame) -> pd.DataFrame:
    """Fields that go missing together. `together_pct` is of the listings that lack any of them."""
    gaps = _gaps(listings)
    gaps = gaps.loc[:, gaps.mean().between(*BLOCK_SHARES)]
    rows = []
    if gaps.shape[1] > 1:
        blocks = fcluster(linkage(gaps.T, "complete", "jaccard"), 1 - BLOCK_OVERLAP, "distance")
        for block in np.flatnonzero(np.bincount(blocks) > 1):
            these = gaps.loc[:, blocks == block]
            lack_all = these.all(axis=1).sum()
            rows.append([", ".join(these.columns), lack_all, 100 * lack_all / these.any(axis=1).sum()])
    return pd.DataFrame(rows, columns=["fields", "listings", "together_pct"])


def engine_ranges(listings: pd.DataFrame) -> pd.DataFrame:
    """How far each way of reading a range lies from the exact values given for the same model and trim."""
    version = model_keys(listings) + "/" + name_keys(listings["version"])
    rows = []
    for field in ENGINE_FIELDS:
        low, high = listings[f"{field}_low"], listings[f"{field}_high"]
        exact = listings[field].where(low.isna() & high.isna()).groupby(version).transform("median")
        checked = (low < high) & exact.notna()
        if checked.sum() < MIN_RANGES:
            continue
        for reading, value in {"lower bound": low, "midpoint": (low + high) / 2, "upper bound": high}.items():
            in_use = np.allclose(value[checked], listings[field][checked])
            rows.append([field, reading, checked.sum(), (value - exact)[checked].abs().median(), in_use])
    require(rows, f"Fewer than {MIN_RANGES} adverts give an engine range that an exact value could check.")
    table = pd.DataFrame(rows, columns=["field", "reading", "listings", "median_gap", "in_use"])
    return table.assign(closest=table["median_gap"] == table.groupby("field")["median_gap"].transform("min"))


def _gaps(listings: pd.DataFrame) -> pd.DataFrame:
    # An advert with no flag or no range lacks nothing.
    fields = [name for name in DESCRIPTION if name not in (*_BOUNDS, *PANELS, "flags")]
    gaps = listings[["price", *fields, *extra_columns(listings)]].isna()
    gaps["panels"] = listings[list(PANELS)].isna().all(axis=1)
    short = {name: name.removeprefix(EXTRA) for name in extra_columns(gaps)}
    return gaps.rename(columns={name: plain for name, plain in short.items() if plain not in gaps})
