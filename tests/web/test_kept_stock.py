import re

import forecourt
from tasks.stock import review_kept_stock
from tests.trained_market import on_offer, rated, show


def keep(web, cars):
    shown = web.post("/stock", files={"file": ("stock.csv", cars.to_csv(index=False, float_format="%.0f"))})
    token = re.search(r'name="list" value="([^"]+)"', shown.text)[1]
    return web.post("/stock", data={"list": token, "do": "keep", "days": 25})


def own_cars():
    live = rated().query("rating == 'fair' and status == 'live' and key == car")
    return live[["id", "make", "model", "year", "mileage", "price"]].head(8)


def test_a_dealer_adds_reprices_and_sells_single_cars_and_forgets_them_all(web, typed):
    market = forecourt.open_market()
    assert "8 arrived" in keep(web, own_cars()).text
    assert "25 days in stock" in web.get("/stock").text
    new = typed | {"id": "<b>N1", "price": "12 000", "cost": "9k"}
    assert web.post("/stock/cars", data=new).is_redirect
    assert "is taken" in web.post("/stock/cars", data=new).text
    assert "&lt;b&gt;N1" in web.get("/stock").text

    def added():
        return market.stock().query("stock_number == '<b>N1'")

    assert added()[["margin", "days_in_stock"]].to_numpy().tolist() == [[3_000, 0]]
    path = f"/stock/cars/{added()['row'].item()}"
    assert web.post(path, data={"price": "0"}).status_code == 400
    web.post(path, data={"price": "11500"})
    assert added()["price"].item() == 11_500
    web.post(path, data={"do": "sold"})
    assert added().empty
    web.post(path)
    assert added()["price"].item() == 11_500
    web.post("/stock/forget")
    assert "Upload your stock list" in web.get("/stock").text


def test_the_last_car_can_be_sold(web, cli):
    keep(web, own_cars().head(1))
    web.post(f"/stock/cars/{forecourt.open_market().stock()['row'].item()}", data={"do": "sold"})
    assert "Undo" in web.get("/stock").text
    assert web.get("/changes").is_success
    assert "no cars in stock" in cli("stock").err
    review_kept_stock.fn("town")


def test_a_car_that_is_still_here_is_no_longer_asked_about(web):
    market, cars = forecourt.open_market(), own_cars()
    keep(web, cars)
    show(on_offer().drop(cars.index[0]))
    assert "Still here" in web.get("/stock").text
    number = market.stock().query("action == 'ask'")["row"].item()
    web.post(f"/stock/cars/{number}", data={"do": "here"})
    assert "ask" not in set(market.stock()["action"])


def test_a_filter_keeps_the_uploaded_stock(web):
    cars = own_cars()
    sent = web.post(
        "/changes", files={"file": ("stock.csv", cars.to_csv(index=False))}, follow_redirects=True
    )
    asked = dict(re.findall(r'type="hidden" name="(\w+)" value="([^"]*)"', sent.text)) | {"min_year": 2015}
    assert "each car in your list" in web.get("/changes", params=asked).text
    rows = web.get("/changes.csv", params=asked).text.splitlines()
    assert len(rows) - 1 == len(forecourt.open_market().changes(stock=cars, min_year=2015)) > 0


def test_the_deals_page_says_what_a_car_would_leave(web):
    first = forecourt.open_market().deals(margin=1_000, suspicious=False).iloc[0]
    assert f"Leaves €{first['margin_left']:,.0f}" in web.get("/deals", params={"margin": 1_000}).text
    [listed] = web.get("/api/deals", params={"margin": 1_000, "limit": 1}).json()["listings"]
    assert listed["most_to_pay"] == first["most_to_pay"]
