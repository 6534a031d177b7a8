import numpy as np

from forecourt.liquidity.serials import learn_serials, with_serial_dates


def test_serial_ids_date_the_stock_found_in_place(patchy):
    listings = patchy.history.listings
    dated = with_serial_dates(listings, learn_serials(listings))
    error = (dated["posted"] - patchy.truth["start"]).dt.days.abs()
    young_stock = listings["absent_before"].isna() & (
        (listings["first_seen"] - patchy.truth["start"]).dt.days < 10
    )
    assert error[young_stock].quantile(0.9, interpolation="higher") <= 3
    assert dated["posted"][listings["absent_before"].notna()].isna().all()


def test_ids_in_no_order_date_nothing(patchy):
    listings = patchy.history.listings
    assert learn_serials(listings.assign(id=np.random.default_rng(0).permutation(listings["id"]))) == {}
    assert learn_serials(listings.assign(id="ad" + listings["id"])) == {}
