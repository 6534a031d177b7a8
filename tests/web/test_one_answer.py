"""The same cars, asked about through every door, get the same figures."""

import pandas as pd
import pytest

import forecourt
from forecourt.listings.record import DESCRIPTION
from forecourt.pricing.rating import Rating
from tests.trained_market import NAME, on_offer, rated, show

ODDS = ["gone_7d", "gone_14d", "gone_30d", "median_days_left", "cut_14d", "gone_first_14d"]
FIGURES = ["fair_price", "low", "high", "rating", *ODDS]
ESSENTIALS = ["make", "model", "year", "mileage", "price"]
FACTS = ["price", *(name for name in DESCRIPTION if name not in ("url", "posted"))]


@pytest.fixture
def exported(web, cli):
    """Live listings of each kind that once had two answers, as `export listings` gives them."""
    before, adverts = rated().query("status == 'live'"), on_offer().copy()
    deal, driven, absurd, rounded, like = before.query("rating == 'great' and key == car").index[:5]
    reposted = before.query("key != car").index[0]
    adverts.loc[rounded, "mileage"] = round(adverts.loc[rounded, "mileage"], -3)
    adverts.loc[driven, "mileage"] += 3_000
    adverts.loc[absurd, "price"] = 111
    strange = adverts.loc[[like]].assign(id="strange", url="https://made-up.example/s", model="Hovercraft")
    new = adverts.loc[[like]].assign(id="new", url="https://made-up.example/n", mileage=43_210)
    show(pd.concat([adverts, strange, new]))
    listings = cli("export", "listings").rows.set_index("id", drop=False)
    return listings.loc[[deal, driven, absurd, reposted, rounded, "strange", "new"]].reset_index(drop=True)


def as_typed(car):
    return {name: f"{v:.0f}" if isinstance(v, float) else str(v) for name, v in car[FACTS].dropna().items()}


def figures(rows):
    return pd.DataFrame(rows)[FIGURES].reset_index(drop=True).astype(dict.fromkeys(ODDS, float))


def test_every_door_gives_the_same_figures(exported, cli, web, tmp_path):
    def by_file(command, columns):
        exported[columns].dropna(axis=1, how="all").to_csv(tmp_path / "cars.csv", index=False)
        return cli(*command, tmp_path / "cars.csv", "--format", "csv").rows

    def value(*arguments):
        return cli("value", *arguments, "--format", "json").json[0]

    cars, market = [car for _, car in exported.iterrows()], forecourt.open_market(NAME)
    doors = {
        "typed": [value(*(f"--set={name}={text}" for name, text in as_typed(car).items())) for car in cars],
        "address": [value(car["url"]) for car in cars],
        "copied address": [value(car["url"] + "/?utm_source=x") for car in cars],
        "file of facts": by_file(["value", "--file"], FACTS),
        "file of ids": by_file(["value", "--file"], ["id", *ESSENTIALS]),
        "file of addresses": by_file(["value", "--file"], ["url"]),
        "stock of facts": by_file(["stock"], FACTS).sort_values("row"),
        "stock of ids": by_file(["stock"], ["id", *ESSENTIALS]).sort_values("row"),
        "API, typed": [web.get("/api/value", params=as_typed(car)).json() for car in cars],
        "API, address": [web.get("/api/value", params={"url": car["url"]}).json() for car in cars],
        "API, listing": [web.get(f"/api/listings/{car['id']}").json()["listing"] for car in cars],
        "Python, value": market.value(exported[FACTS]),
        "Python, stock": market.stock(exported[["url", *ESSENTIALS]]).sort_index(),
        "shortlist": market.shortlist(list(exported["id"])).sort_index(),
        "Python, listings": market.listings().set_index("id").loc[exported["id"]],
    }
    for door, rows in doors.items():
        expected = figures(exported)
        if "stock" in door:
            # A dealer would act on a guess, so a stock list has none.
            expected.loc[~expected["rating"].isin(list(Rating)), ["fair_price", "low", "high"]] = float("nan")
        pd.testing.assert_frame_equal(figures(rows), expected, check_dtype=False, rtol=0, obj=door)
    for deals in (cli("deals", "--format", "csv").rows, market.deals()):
        first = deals[deals["id"] == cars[0]["id"]]
        pd.testing.assert_frame_equal(figures(first), figures(exported[:1]), check_dtype=False, rtol=0)

    has_verdict = exported["rating"].isin(list(Rating))
    assert list(has_verdict) == [True, True, False, True, True, False, True]
    assert list(exported["gone_7d"].notna()) == list(has_verdict)
    for car, is_sure in zip(cars, has_verdict, strict=True):
        for page in (web.get("/value", params=as_typed(car)), web.get("/listing", params={"id": car["id"]})):
            assert f"€{car['price']:,.0f}" in page.text
            assert (f"<dd>€{car['fair_price']:,.0f}</dd>" in page.text) == is_sure
            assert (f"<strong>{car['gone_7d']:.0%}</strong>" in page.text) == is_sure
            assert (f"No verdict: {car['rating']}" in page.text) != is_sure
