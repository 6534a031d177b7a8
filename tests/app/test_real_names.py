"""Names as people write them, through the command line, the web page's API and Python."""

import numpy as np
import pandas as pd
import pytest

from forecourt import open_market

pytestmark = pytest.mark.usefixtures("database")

# A site's label, the rest of its title, and the price of a new car.
KINDS = [
    ("BMW", "320", "d Touring Aut.", 46_000),
    ("BMW", "330", "i xDrive", 56_000),
    ("Volkswagen", "Golf VII", " 1.6 TDI", 28_000),
    ("Volkswagen", "Golf Plus", " 1.4 TSI", 24_000),
]


@pytest.fixture
def adverts(cli, tmp_path, prefect_api):
    random, rows = np.random.default_rng(0), []
    for number in range(120):
        make, model, rest, new = KINDS[number % len(KINDS)]
        year, mileage = random.integers(2017, 2023), random.integers(30_000, 140_000)
        price = new * np.exp(-0.08 * (2026 - year) - 2.5e-6 * mileage + random.normal(0, 0.05))
        rows.append([f"n{number}", make, model, f"{make} {model}{rest}", year, mileage, round(price, -1)])
    table = pd.DataFrame(rows, columns=["id", "make", "model", "title", "year", "mileage", "price"])
    table.to_csv(tmp_path / "2026-03-01.csv", index=False)
    cli("import", tmp_path / "2026-03-01.csv", "--market", "names", "--currency", "EUR")
    cli("retrain")
    return table


def test_one_resolver_serves_training_typed_cars_files_filters_and_watches(cli, adverts):
    market = open_market("names")
    listings = market.listings().set_index("id")
    assert set(listings["family"]) == {"3 Series", "Golf", "Golf Plus"}
    assert listings.loc["n0", ["model", "fuel", "inferred"]].tolist() == [
        "320",
        "diesel",
        "fuel, gearbox, body",
    ]

    names = ["320d Touring", "3er 320d Touring", "Série 3 320d Touring", "330i", "3 Series", "Golf Sportsvan"]
    valued = market.value(pd.DataFrame({"model": names, "year": 2020, "mileage": 80_000, "price": 23_000}))
    assert valued["read_as"][:3].tolist() == ["BMW 3 Series, version 320d Touring"] * 3
    assert valued["fair_price"][:3].nunique() == 1
    assert valued["fair_price"][3] > 1.1 * valued["fair_price"][0]
    assert valued["firmness"].notna().tolist() == [True] * 5 + [False]

    # The family's name is enough to find a car's own advert, and its answer.
    own = market.value(adverts[["make", "year", "mileage", "price"]].head(1).assign(model="3er")).iloc[0]
    assert (own["fair_price"], own["rating"]) == tuple(listings.loc["n0", ["fair_price", "rating"]])

    told = cli(
        "value", "--model", "Golf 7 1.6 TDI", "--year", 2020, "--mileage", 80_000, "--price", 14_000
    ).out
    assert "Read as Volkswagen Golf, version Mk7 1.6 TDI; inferred: diesel, 1600 cc." in told
    assert "Firmness    firm" in told

    def labels(**only):
        return set(market.deals(**only)["model"])

    assert labels(model="3er") == labels(make="BMW", model="3 Series") == {"320", "330"}
    assert (
        labels(model="320d") == labels(model="BMW Série 3 Touring") == labels(model="3er diesel") == {"320"}
    )
    assert labels(model="Golf") == labels(model="VW Golf 7") == {"Golf VII"}
    assert labels(model="Golf 6") == labels(model="Golf 16") == set()
    assert labels(model="Golf7") == labels(model="Golf 1,6") == {"Golf VII"}
    assert market.deals(model="320d").attrs["notes"] == ["Read as BMW 3 Series, version 320d."]
    cli("watch", "add", "--model", "330i")
    assert set(cli("watch", "preview", 1, "--format", "csv").rows["model"]) == {330}
