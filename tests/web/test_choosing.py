import html
import re

import forecourt


def test_the_page_the_api_and_python_agree_and_each_model_leads_to_its_cars(web):
    chosen = forecourt.open_market().choose(15_000, gearbox="manual")
    asked = {"budget": "15 000", "gearbox": "manual"}
    models = web.get("/api/choose", params=asked).json()["models"]
    assert [(each["family"], each["value_3y"] or 0) for each in models] == list(
        zip(chosen["family"], chosen["value_3y"].fillna(0), strict=True)
    )
    assert [advert["url"] for advert in models[0]["adverts"]] == chosen["best_adverts"][0].split()
    page = web.get("/choose", params=asked).text
    assert f"€{chosen['yearly_loss'][0]:,.0f}" in page
    links = re.findall(r'<a href="([^"]+)">See all (\d+) cars', page)
    assert len(links) > 2
    for link, cars in links[:3]:
        assert f"of {cars} cars" in web.get(html.unescape(link)).text


def test_a_bad_budget_or_filter_keeps_the_form(web):
    for path, asked in {"/choose": {"budget": "lots"}, "/cars": {"min_year": "soon"}}.items():
        refused = web.get(path, params=asked)
        assert refused.status_code == 400
        assert f'value="{next(iter(asked.values()))}"' in refused.text
    assert "buys no such car" in web.get("/choose", params={"budget": 50}).text


def test_a_car_without_a_price_gets_a_plan_and_every_car_its_later_value(web, typed):
    answer = web.get("/api/value", params=typed | {"per_year": 30_000}).json()
    page = web.get("/value", params=typed | {"per_year": 30_000}).text
    assert answer["per_year"] == 30_000
    assert all(f"€{step['price']:,.0f}" in page for step in answer["plan"])
    assert f"€{answer['value_3y']:,.0f}" in page
    assert "yours to sell" not in web.get("/value", params=typed | {"price": 12_000}).text
