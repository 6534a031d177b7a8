import zipfile

import pandas as pd
import pytest
from python_calamine import CalamineWorkbook

from forecourt.listings.record import COLUMNS
from tests.trained_market import LAST_DAY, rated, typical_car, use_trained_market

DESCRIBED = [name for name in COLUMNS if name not in ("id", "url", "currency")]


@pytest.fixture(autouse=True)
def market(new_database, prefect_api, monkeypatch):
    yield from use_trained_market(new_database, monkeypatch)


@pytest.fixture
def review(cli, tmp_path):
    def run(cars, *options):
        cars.dropna(axis=1, how="all").to_csv(tmp_path / "stock.csv", index=False, float_format="%.0f")
        return cli("stock", tmp_path / "stock.csv", "--format", "csv", *options)

    return run


def own_cars():
    live = rated().query("status == 'live'")
    return live[(live["model"] == typical_car()["model"]) & live["score"].notna()].head(8)


@pytest.mark.parametrize("named_by", [["id"], ["url"], []], ids=["id", "url", "attributes"])
def test_own_adverts_are_no_rivals_and_are_valued_by_a_model_that_never_saw_them(review, named_by):
    own, live = own_cars(), rated().query("status == 'live' and excluded.isna()")
    rows = review(own[[*named_by, *DESCRIBED]]).rows
    assert list(rows["own_advert"]) == list(own["key"])
    assert list(rows["fair_price"]) == pytest.approx(list(own["fair_price"]), rel=1e-3)
    assert rows["days_in_stock"].notna().all()
    others = live[(live["model"] == own["model"].iloc[0]) & ~live["car"].isin(own["car"])]
    for row in rows.itertuples():
        rivals = others[(others["year"] - row.year).abs() <= 1]
        assert row.rivals == len(rivals)
        assert not len(rivals) or row.price_rank == 1 + (rivals["price"] < row.price).sum()


def test_a_shorter_target_suggests_a_lower_price_and_the_margin_follows(review):
    cars = own_cars()[["id", *DESCRIBED]].assign(cost=1000)
    by_target = {days: review(cars, "--days", days).rows for days in (1, 14, 20)}
    sooner, later = by_target[14]["suggested_price"], by_target[20]["suggested_price"]
    assert (sooner < later).any()
    assert not (sooner > later).any()
    assert by_target[1]["suggested_price"].isna().all()
    assert by_target[1]["no_suggestion"].str.contains("lowest price that the data supports").all()
    rows = by_target[20]
    assert list(rows["margin"]) == list(rows["price"] - 1000)
    assert list(rows["suggested_margin"].dropna()) == list(later.dropna() - 1000)


def test_a_bad_row_is_reported_and_the_others_are_answered(review):
    good = typical_car()[["make", "model", "year", "price"]].to_dict() | {"mileage": 81_234}
    cars = pd.DataFrame([good, good | {"mileage": "ask Bob"}, good | {"model": "Hovercraft"}, good])
    outcome = review(cars.assign(stocked=str(LAST_DAY - pd.Timedelta(days=12))))
    rows = outcome.rows
    assert list(rows["rating"][1:3]) == ["no mileage", "unknown model"]
    assert list(rows["price_to_value"].notna()) == [True, False, False, True]
    assert rows["suggested_price"][1:3].isna().all()
    assert "ask Bob" in rows["problem"][1]
    assert "row 3" in outcome.err
    assert list(rows["days_in_stock"]) == [12] * 4
    assert rows["own_advert"].isna().all()


def test_the_table_gives_no_fair_price_for_a_car_that_has_no_verdict(cli, tmp_path):
    (path := tmp_path / "stock.csv").write_text(
        "make,model,year,mileage,price\nFabula,Hovercraft,2020,80000,9000\n"
    )
    shown = cli("stock", path).out
    assert "unknown model" in shown
    assert "fair_price" not in shown


def test_a_workbook_keeps_text_as_text_and_numbers_as_numbers(review, tmp_path):
    cars = own_cars()[["make", "model", "year", "mileage", "price"]].assign(note="=1+1", key_tag="007")
    assert review(cars, "--output", tmp_path / "review.xlsx").out == ""
    header, first, *_ = (
        CalamineWorkbook.from_path(tmp_path / "review.xlsx")
        .get_sheet_by_index(0, load_merged_cells=False)
        .to_python()
    )
    row = dict(zip(header, first, strict=True))
    assert (row["note"], row["key_tag"], row["price"]) == ("=1+1", "007", cars["price"].iloc[0])
    assert b"<f>" not in zipfile.ZipFile(tmp_path / "review.xlsx").read("xl/worksheets/sheet1.xml")
    assert set(review(cars).rows["note"]) == {"'=1+1"}


def test_the_stock_list_is_never_overwritten(cli, tmp_path):
    (path := tmp_path / "stock.csv").write_text("make,model\nA,B\n")
    assert "overwrite" in cli("stock", path, "--output", path, fails=True).err
    assert "1 to 365" in cli("stock", path, "--days", 0, fails=True).err
    assert "No suggested price" in cli("stock", path).err
