import io
import zipfile

import numpy as np
import pandas as pd
import pytest
from python_calamine import CalamineWorkbook

import forecourt
from forecourt.display.tables import to_xlsx
from forecourt.listings.record import COLUMNS
from tests.trained_market import LAST_DAY, on_offer, rated, show, typical_car

DESCRIBED = [name for name in COLUMNS if name not in ("id", "url", "currency")]

pytestmark = pytest.mark.usefixtures("trained_market")


@pytest.fixture
def review(cli, tmp_path):
    def run(cars, *options):
        cars.dropna(axis=1, how="all").to_csv(tmp_path / "stock.csv", index=False, float_format="%.0f")
        return cli("stock", tmp_path / "stock.csv", "--format", "csv", *options)

    return run


def in_file_order(outcome):
    return outcome.rows.sort_values("row", ignore_index=True)


def own_cars():
    live = rated().query("status == 'live'")
    return live[(live["model"] == typical_car()["model"]) & live["score"].notna()].head(8)


@pytest.mark.parametrize("named_by", [["id"], ["url"], []], ids=["id", "url", "attributes"])
def test_own_adverts_are_no_rivals_and_are_valued_by_a_model_that_never_saw_them(review, named_by):
    own, live = own_cars(), rated().query("status == 'live' and excluded.isna()")
    rows = in_file_order(review(own[[*named_by, *DESCRIBED]]))
    assert list(rows["own_advert"]) == list(own["key"])
    assert list(rows["fair_price"]) == pytest.approx(list(own["fair_price"]), rel=1e-3)
    assert rows["days_in_stock"].notna().all()
    others = live[(live["model"] == own["model"].iloc[0]) & ~live["car"].isin(own["car"])]
    for row in rows.itertuples():
        rivals = others[(others["year"] - row.year).abs() <= 1]
        assert row.rivals == len(rivals)
        assert not len(rivals) or row.price_rank == 1 + (rivals["price"] < row.price).sum()


def on_offer_as_stock(**columns):
    cars = rated().query("status == 'live' and score.notna()")[["id", *DESCRIBED]]
    return cars.assign(**columns).reset_index(drop=True)


def test_every_car_with_a_verdict_gets_advice_within_its_range_and_the_urgent_come_first(review):
    cars = on_offer_as_stock(cost=1000)
    rows = review(cars).rows
    assert len(rows) == len(cars)
    assert list(rows["action"].drop_duplicates()) == ["cut", "raise", "hold"]
    assert rows["action"].ne(rows["action"].shift()).sum() == 3
    step = rows["suggested_price"] - rows["price"]
    assert list(np.sign(step)) == list(rows["action"].map({"cut": -1, "hold": 0, "raise": 1}))
    assert step[step < 0].is_monotonic_increasing
    moved = rows[step != 0]
    assert (moved["low"] <= moved["suggested_price"]).all()
    assert (moved["suggested_price"] < moved["overpriced_from"]).all()
    assert (moved["suggested_price"] % 10 == 0).all()
    assert set(rows.query("price > 1.02 * overpriced_from")["action"]) == {"cut"}
    assert rows[step > 0].eval("days_in_stock <= 14 and rating not in ['fair', 'high', 'overpriced']").all()
    assert list(rows["suggested_margin"]) == list(rows["suggested_price"] - 1000)
    held, cut = (rows[chosen].dropna(subset="median_days_left") for chosen in (step == 0, step < 0))
    assert list(held["suggested_days"]) == list(held["median_days_left"])
    assert cut.eval("suggested_days_low < suggested_days < median_days_left").all()


def test_advice_that_was_followed_stands_before_and_after_the_adverts_show_it():
    market, cars = forecourt.open_market(), on_offer_as_stock()
    followed = cars.assign(price=market.stock(cars)["suggested_price"])
    assert (followed["price"] != cars["price"]).sum() > 30
    assert set(market.stock(followed)["action"]) == {"hold"}
    adverts = on_offer()
    adverts.loc[followed["id"], "price"] = followed["price"].to_numpy()
    show(adverts)
    assert set(market.stock(followed)["action"][followed["price"] != cars["price"]]) == {"hold"}


def test_advice_that_was_followed_stands_for_a_sheet_with_round_mileages_and_no_ids():
    adverts = on_offer().assign(mileage=on_offer()["mileage"].round(-3))
    show(adverts)
    market, cars = forecourt.open_market(), adverts[["make", "model", "year", "mileage", "price"]]
    first = market.stock(cars).query("own_advert.notna() and action in ['cut', 'raise']")
    again = market.stock(cars.loc[first.index].assign(price=first["suggested_price"])).loc[first.index]
    assert len(first) > 30
    assert set(again["action"]) == {"hold"}
    assert again["fair_price"].equals(first["fair_price"])


def test_slips_in_a_price_a_cost_a_name_or_a_date_affect_their_own_row_alone():
    car = typical_car()
    facts = car[["make", "model", "year"]].to_dict() | {"mileage": 81_234, "cost": 1_000}
    facts |= {"price": round(1.5 * car["high"], -2), "stocked": LAST_DAY - pd.Timedelta(days=12)}
    slips = [
        {},
        {"price": 10 * facts["price"]},
        {"cost": "1OOO"},
        {"model": f"{car['model']}x"},
        {"stocked": "15.07.2062"},
    ]
    rows = forecourt.open_market().stock(pd.DataFrame([facts | slip for slip in slips])).sort_index()
    assert rows["days_in_stock"].fillna(-1).tolist() == [12, 12, 12, 12, -1]
    assert f"Days in stock count to {LAST_DAY}, the market's date." in rows.attrs["notes"]
    assert rows["suggested_price"].notna().tolist()[:2] == [True, False]
    for row, words in {
        1: "check the price",
        2: "cost could not be read",
        3: f"mean {car['make']} {car['model']}",
    }.items():
        assert words in rows["reason"][row]
    assert rows["problem"][4] == "cannot read the stocked '15.07.2062'"


def sheet(*changes):
    car = typical_car()
    facts = car[["make", "model", "year", "price"]].to_dict() | {"mileage": 81_234, "cost": 5_000}
    facts |= {"stocked": str(LAST_DAY - pd.Timedelta(days=12))}
    return pd.DataFrame([{"stock no": f"A{row}"} | facts | change for row, change in enumerate(changes)])


def test_a_car_that_came_in_after_the_markets_date_moves_no_other_cars_days():
    rows = forecourt.open_market().stock(sheet({}, {"stocked": str(LAST_DAY + pd.Timedelta(days=1))}))
    assert rows.sort_index()["days_in_stock"].tolist() == [12, 0]
    assert any(note.startswith("1 car came in after") for note in rows.attrs["notes"])


def test_bad_rows_get_no_price_and_are_counted_at_the_top(review):
    price = typical_car()["price"]
    slips = ({"price": 0}, {"price": -price}, {"cost": 8 * price}, {"year": None}, {"stock no": "A5"}, {}, {})
    outcome = review(sheet(*slips))
    rows = in_file_order(outcome)
    assert rows["suggested_price"].notna().tolist() == [False] * 4 + [True] * 3
    assert "8 times its price" in rows["problem"][2]
    assert rows["problem"][4] == rows["problem"][5] == "another car has its stock number"
    assert "6 rows to mend" in outcome.err


def test_a_car_without_a_verdict_has_no_fair_price():
    [row] = forecourt.open_market().stock(sheet({"model": "Hovercraft"})).itertuples()
    assert np.isnan([row.fair_price, row.low, row.high]).all()


def test_an_unknown_header_is_named_and_its_correction_remembered(review, cli):
    cars = sheet({}, {"mileage": 50_321}).rename(columns={"price": "Window", "cost": "In at"})
    said = review(cars).err
    assert "No column was read as the price" in said
    assert "No column was read as the cost" in said
    assert "among Window, In at" in said
    mapped = review(cars, "--map", "Window=price", "--map", "In at=cost")
    assert "Window → price" in mapped.err
    assert review(cars).out == mapped.out
    assert forecourt.open_market().row.column_map == {}


@pytest.mark.parametrize("named_by", [["id"], []], ids=["id", "attributes"])
def test_a_car_whose_advert_has_just_left_is_asked_about_and_not_repriced(named_by):
    market, cars = forecourt.open_market(), own_cars().query("mileage % 100 > 0").head(3)
    stock = cars[[*named_by, *DESCRIBED]].assign(days_in_stock=[100, 100, 0])
    assert "ask" not in set(market.stock(stock)["action"])
    show(on_offer().drop(cars.index[1:]))
    # The last came in after its advert had left, which was therefore the last owner's.
    assert (market.stock(stock).loc[cars.index, "action"] == "ask").tolist() == [False, True, False]


def test_a_shorter_target_and_a_dearer_day_each_cut_more():
    market, cars = forecourt.open_market(), on_offer_as_stock(days_in_stock=20)
    usual, sooner, dearer = (
        market.stock(cars, **terms)["suggested_price"].sort_index()
        for terms in ({}, {"days": 10}, {"holding_cost": "3%"})
    )
    for prices in (sooner, dearer):
        assert (prices < usual).sum() > 20
        assert not (prices > 1.02 * usual).any()


def test_a_repriced_date_gives_a_car_without_an_advert_its_rest(review):
    car = typical_car()
    facts = car[["make", "model", "year"]].to_dict() | {"mileage": 81_234, "days_in_stock": 50}
    bands = forecourt.open_market().value(pd.DataFrame([facts])).iloc[0]
    cars = pd.DataFrame([facts | {"price": bands["overpriced_from"] - 50}] * 2)
    repriced = [LAST_DAY - pd.Timedelta(days=days) for days in (2, 9)]
    assert list(in_file_order(review(cars.assign(repriced=repriced)))["action"]) == ["hold", "cut"]


def test_one_day_of_history_is_enough(cli, tmp_path, prefect_api):
    on_offer().to_csv(path := tmp_path / f"{LAST_DAY}.csv", index=False, float_format="%.0f")
    cli("import", path, "--market", "young", "--currency", "EUR")
    cli("retrain", "--market", "young")
    market = forecourt.open_market("young")
    undated, fresh, stale = (
        market.stock(on_offer().assign(days_in_stock=days)).query("doubt.isna()") for days in (None, 2, 70)
    )
    assert set(undated["action"]) == set(stale["action"]) == {"cut", "hold"}
    assert set(fresh["action"]) == {"cut", "hold", "raise"}
    assert stale["action"].eq("cut").sum() > undated["action"].eq("cut").sum()
    assert "That is a prior" in " ".join(stale.attrs["notes"])
    assert market.trade_in(on_offer().head(5))["most_to_pay"].notna().any()
    assert market.changes().empty
    bought = market.value(on_offer()).query("rating == 'fair'")
    assert bought["opening_offer"].isna().all()
    assert bought["walk_away"].equals(bought["price"])


def test_typing_slips_are_named_with_their_rows_and_own_columns_come_back_as_given(cli, tmp_path):
    car = typical_car()
    name, year = f"{car['make']};{car['model']}", f"{car['year']:.0f}"
    lines = [
        "Stock, week 26",
        "",
        "Make;Model;Year;Km;Price;Cost;action;margin",
        f"{name};{year};81 234;7OOO;5 000;wash;007",
        f"{name};20177;81 234;9 9OO;6OOO;;1,50",
        f"{name};{year};81 234;{1.5 * car['high']:.0f};5 000;;",
    ]
    (path := tmp_path / "stock.csv").write_text("\n".join(lines))
    rows = cli("stock", path, "--format", "json").json
    assert [(row["row"], row["action"], row["problem"]) for row in rows[:2]] == [
        (6, "cut", None),
        (4, None, "row 4: cannot read the price '7OOO'"),
    ]
    assert rows[2]["problem"] == (
        "row 5: cannot read the price '9 9OO'; cannot read the year '20177'; cannot read the cost '6OOO'"
    )
    assert [row["suggested_price"] for row in rows[1:]] == [None, None]
    own = ("Km", "Price", "your_action", "your_margin")
    assert [rows[1][column] for column in own] == ["81 234", "7OOO", "wash", "007"]


def test_a_bad_row_is_reported_and_the_others_are_answered(review):
    good = typical_car()[["make", "model", "year", "price"]].to_dict() | {"mileage": 81_234}
    cars = pd.DataFrame([good, good | {"mileage": "ask Bob"}, good | {"model": "Hovercraft"}, good])
    outcome = review(cars.assign(stocked=str(LAST_DAY - pd.Timedelta(days=12))))
    rows = in_file_order(outcome)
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
    assert "€" not in shown


def test_one_bad_cell_leaves_the_rest_of_a_workbook_s_column_numbers():
    workbook = to_xlsx(pd.DataFrame({"price": ["12900", "POA", "8450"]}), [])
    sheet = CalamineWorkbook.from_filelike(io.BytesIO(workbook)).get_sheet_by_index(
        0, load_merged_cells=False
    )
    assert sheet.to_python() == [["price"], [12900], ["POA"], [8450]]


def test_a_workbook_keeps_text_as_text_and_numbers_as_numbers(review, tmp_path):
    cars = own_cars()[["make", "model", "year", "mileage", "price"]].assign(note="=1+1", key_tag="007")
    assert review(cars, "--output", tmp_path / "review.xlsx").out == ""
    header, first, *_ = (
        CalamineWorkbook.from_path(tmp_path / "review.xlsx")
        .get_sheet_by_index(0, load_merged_cells=False)
        .to_python()
    )
    row = dict(zip(header, first, strict=True))
    assert (row["note"], row["key_tag"], row["price"]) == (
        "=1+1",
        "007",
        cars["price"].iloc[int(row["row"]) - 2],
    )
    assert b"<f>" not in zipfile.ZipFile(tmp_path / "review.xlsx").read("xl/worksheets/sheet1.xml")
    assert set(review(cars).rows["note"]) == {"'=1+1"}


def test_the_stock_list_is_never_overwritten(cli, tmp_path):
    (path := tmp_path / "stock.csv").write_text("make,model\nA,B\n")
    assert "overwrite" in cli("stock", path, "--output", path, fails=True).err
    assert "1 to 365" in cli("stock", path, "--days", 0, fails=True).err
    assert "such as 5%" in cli("stock", path, "--holding-cost", "-3%", fails=True).err
