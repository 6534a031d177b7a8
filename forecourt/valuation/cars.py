"""A user's cars in the shape of stored listings, so that both are valued alike."""

import datetime as dt
from dataclasses import dataclass

import pandas as pd

from forecourt.history.record import HISTORY_COLUMNS
from forecourt.history.same_car import PRICE_RANGE, match_adverts
from forecourt.listings.catalogue import Catalogue
from forecourt.listings.families import read_name
from forecourt.listings.names import model_keys
from forecourt.listings.record import DAY, DESCRIPTION, extra_columns
from forecourt.listings.resolver import NAMING, as_stated, resolve
from forecourt.listings.versions import version_words

# Pandas cannot count back much further.
_LONGEST_IN_STOCK = 9_999


@dataclass(frozen=True)
class Cars:
    # The listing columns, RESOLVED, extras, HISTORY_COLUMNS and `listing`, the number of a car's own advert.
    described: pd.DataFrame
    # For each fact, the cars that took it from their own advert.
    from_advert: pd.DataFrame
    # The adverts that each car may be, the likeliest first, with their `match`.
    matched: pd.DataFrame


def identify(given: pd.DataFrame, adverts: pd.DataFrame, today: dt.date, catalogue: Catalogue) -> Cars:
    """Gives a car with its own advert that advert's history, and the facts that the user left out.

    `given` is resolved, counts its rows from 0, and has `days_in_stock`. Any other car is a fresh
    advert, or one as old as its days in stock.
    """
    matches = match_adverts(given, adverts)
    matched = adverts.assign(listing=adverts.index.astype("Int64")).take(matches["advert"])
    matched = matched.assign(match=matches["match"].array).set_axis(matches["row"].to_numpy())
    found = matched[matches["is_own"].to_numpy()].reindex(given.index)
    # What an advert states outranks what a name implies.
    own, given = as_stated(found), as_stated(given).assign(model=_fullest_model(given, found))

    facts = ["price", *DESCRIPTION, *extra_columns(own)]
    stated = given.reindex(columns=given.columns.union(facts, sort=False))
    from_advert = stated[facts].isna() & own[facts].notna()
    lent = from_advert.columns[from_advert.any()]
    filled = {name: own[name].where(from_advert[name], stated[name]) for name in lent}
    is_own = own["key"].notna()
    in_stock_since = pd.Timestamp(today) - pd.to_timedelta(
        given["days_in_stock"].clip(0, _LONGEST_IN_STOCK), "D"
    )
    # The hash of an advert's description stands for that description alone.
    told = [name for name in (*HISTORY_COLUMNS, "listing") if name != "digest"]
    described = pd.concat([stated.assign(**filled).drop(columns=told, errors="ignore"), own[told]], axis=1)
    # An advert is excluded for its figures, so the reason holds only while the user gives much the same ones.
    is_unchanged = (described["price"] / own["price"]).between(*PRICE_RANGE) | described["price"].isna()
    for name in ("year", "mileage"):
        is_unchanged &= (described[name] == own[name]) | described[name].isna()
    described = described.assign(
        id=own["id"].fillna(given["id"]),
        posted=own["posted"].where(is_own, given["posted"].fillna(in_stock_since)).astype(DAY),
        excluded=own["excluded"].where(is_unchanged),
        # The models hold out the likeliest advert, even where it cannot be called the car's own.
        car=matched["car"][~matched.index.duplicated()],
    )
    described = resolve(described, catalogue)
    # The catalogue may have changed since the advert's name was read.
    is_named_alike = is_own & (described[NAMING].fillna("") == found[NAMING].fillna("")).all(axis=1)
    described = described.assign(
        **{n: found[n].where(is_named_alike, described[n]) for n in ("family", "version")}
    )
    return Cars(described, from_advert.drop(columns=["url", "posted"]), matched)


def _fullest_model(given: pd.DataFrame, own: pd.DataFrame) -> pd.Series:
    """The advert's own model, where the given one says no more: its '320', for a '3 Series'."""
    is_of_family = (model_keys(given) == model_keys(own)) & own["family"].notna()
    if not is_of_family.any():
        return given["model"]
    texts = pd.concat([given[["make", "model"]], own[["version", "title"]]], axis=1)[is_of_family].fillna("")
    says_no_more = [
        set(version_words(read_name(make, model).version)) <= set(version_words(f"{version} {title}"))
        for make, model, version, title in texts.to_numpy()
    ]
    return given["model"].mask(given.index.isin(texts.index[says_no_more]), own["model"])
