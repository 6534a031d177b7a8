"""The buyer's and the dealer's paths, in Chromium, on a desktop and on a phone."""

import codecs

import pandas as pd
import pytest
from playwright.sync_api import expect

import forecourt
from tests.trained_market import rated

pytestmark = pytest.mark.slow


@pytest.fixture(params=[1200, 360], ids=["desktop", "phone"])
def page(request, web, new_page):
    home = str(web.base_url)
    return new_page(home, base_url=home, viewport={"width": request.param, "height": 800})


def arrives_at(page, heading):
    expect(page.get_by_role("heading", name=heading).first).to_be_visible(timeout=30_000)
    page.wait_for_load_state()
    for spacing in ("0.25em", ""):
        # Spaced letters stand in for a font wider than any that a reader has.
        page.evaluate(
            "wide => document.querySelectorAll('body *').forEach(e => e.style.letterSpacing = wide)", spacing
        )
        assert page.evaluate("document.documentElement.scrollWidth <= innerWidth"), (
            f"{heading} scrolls sideways"
        )


def test_a_buyer_checks_a_car_finds_a_deal_and_watches_it(page, typed):
    page.goto("/")
    arrives_at(page, "Is the price fair?")
    page.get_by_label("Make").fill(typed["make"])
    expect(page.locator("#models option", has_text=typed["model"])).to_have_count(1, timeout=30_000)
    for label in ("Model", "Year", "Mileage"):
        page.get_by_label(label).fill(str(typed[label.lower()]))
    page.get_by_label("Asking price").fill("14,000")
    page.get_by_role("button", name="Check the price").click()
    for heading in (
        "Overpriced",
        "Cars like it",
        "What moves the price",
        "How fast it will go",
        "price ladder",
    ):
        arrives_at(page, heading)
    expect(page.locator(".comparables > li")).to_have_count(5)
    page.goto(page.url)
    arrives_at(page, "Overpriced")

    page.get_by_role("link", name="Deals on this model").click()
    arrives_at(page, "Deals")
    page.get_by_label("Order").select_option("price")
    page.wait_for_url("**sort=price*")
    with page.expect_download() as download:
        page.get_by_role("link", name="Export CSV").click()
    cheapest = pd.read_csv(download.value.path()).iloc[0]
    assert cheapest["model"] == typed["model"]
    page.locator(".deals a").first.click()
    arrives_at(page, "Its history")
    expect(page.get_by_role("link", name="Open the advert")).to_have_attribute("href", cheapest["url"])
    page.get_by_role("button", name="Watch this car").click()
    arrives_at(page, "Watches")

    page.get_by_role("link", name="Check", exact=True).click()
    page.get_by_label("Its address").fill(cheapest["url"])
    page.get_by_role("button", name="Check the advert").click()
    page.get_by_role("link", name="Watching").click()
    page.get_by_role("button", name="Stop").click()
    expect(page.get_by_text("Nothing yet")).to_be_visible(timeout=30_000)


def test_a_dealer_reviews_stock_reads_the_market_and_notes_an_event(page, tmp_path):
    stock = rated().query("status == 'live'").head(12)[["make", "model", "year", "mileage", "price"]]
    stock.assign(cost=stock["price"] - 500).to_csv(
        tmp_path / "my stock.csv", index=False, float_format="%.0f"
    )
    page.goto("/stock")
    page.get_by_label("Stock list").set_input_files(tmp_path / "my stock.csv")
    page.get_by_role("button", name="Review the stock").click()
    arrives_at(page, "How the file was read")
    expect(page.get_by_text("margin €500")).to_have_count(12)
    for name, start in {"Download CSV": codecs.BOM_UTF8 + b"make,model", "Download xlsx": b"PK"}.items():
        with page.expect_download() as download:
            page.get_by_role("button", name=name).click()
        assert download.value.path().read_bytes().startswith(start)

    page.get_by_role("link", name="Market", exact=True).click()
    arrives_at(page, "Price index")
    expect(page.locator(".chart")).to_have_count(5)
    page.get_by_role("link", name="Manage").click()
    page.get_by_role("link", name="Health").click()
    arrives_at(page, "Model versions")
    page.get_by_label("Date").fill("2027-01-01")
    page.get_by_label("What happens").fill("A new road tax")
    page.get_by_role("button", name="Add the event").click()
    expect(page.get_by_text("A new road tax")).to_be_visible(timeout=30_000)


def test_a_buyer_compares_a_shortlist_and_previews_a_watch(page):
    cars = rated().query("rating == 'fair'").head(2)
    page.goto("/shortlist")
    page.get_by_label("Your cars").fill("\n".join([cars["url"].iloc[0], cars["id"].iloc[1], "<b>a car</b>"]))
    page.get_by_role("button", name="Compare").click()
    expect(page.get_by_role("rowheader")).to_have_count(3, timeout=30_000)
    arrives_at(page, "Which is the best buy?")
    expect(page.get_by_role("rowheader").last).to_contain_text("<b>a car</b>")
    page.get_by_role("rowheader").first.get_by_role("link").click()
    arrives_at(page, "what to offer")

    model = cars["model"].iloc[0]
    page.goto(f"/deals?model={model}x")
    expect(page.get_by_text(f"did you mean {cars['make'].iloc[0]} {model}")).to_be_visible()
    expect(page.get_by_role("button", name="Watch this search")).to_have_count(0)
    page.goto(f"/deals?model={model.upper()}")
    page.get_by_role("button", name="Watch this search").click()
    page.get_by_role("link", name="Preview").click()
    expect(page.locator(".matches > li")).to_have_count(8, timeout=30_000)
    arrives_at(page, "Watches")


def test_a_dealer_prices_a_trade_in_and_sees_what_rivals_did(page, typed, tmp_path):
    page.goto("/trade-in")
    for label in ("Make", "Model", "Year", "Mileage"):
        page.get_by_label(label).fill(str(typed[label.lower()]))
    page.get_by_label("Margin").fill("1500")
    page.get_by_role("button", name="Work it out").click()
    most = forecourt.open_market().trade_in(pd.DataFrame([typed]), margin=1500)["most_to_pay"].item()
    arrives_at(page, f"Pay at most €{most:,.0f}")

    def exported():
        with page.expect_download() as download:
            page.get_by_role("link", name="Export CSV").click()
        return pd.read_csv(download.value.path())

    page.get_by_role("link", name="Changes").click()
    arrives_at(page, "What rivals did")
    assert len(exported()) == len(forecourt.open_market().changes())
    pd.DataFrame([typed]).to_csv(tmp_path / "stock.csv", index=False)
    if not page.get_by_label("Stock list").is_visible():
        page.get_by_text("Your stock's rivals").click()
    page.get_by_label("Stock list").set_input_files(tmp_path / "stock.csv")
    page.get_by_role("button", name="Show their changes").click()
    expect(page.get_by_text("each car in your list")).to_be_visible(timeout=30_000)
    assert set(exported()["model"]) == {typed["model"]}


def test_a_dealer_corrects_a_column_keeps_the_stock_and_reprices_a_car(page, tmp_path):
    stock = rated().query("rating == 'high'").head(3)[["make", "model", "year", "mileage", "price"]]
    stock = stock.rename(columns={"price": "Window"}).assign(days_in_stock=100)
    stock.to_csv(tmp_path / "stock.csv", index=False, float_format="%.0f")
    page.goto("/stock")
    page.get_by_label("Stock list").set_input_files(tmp_path / "stock.csv")
    page.get_by_role("button", name="Review the stock").click()
    page.get_by_label("Read Window as").select_option("price")
    expect(page.get_by_text("Cut to")).to_have_count(3, timeout=30_000)
    page.get_by_role("button", name="Keep this stock").click()
    page.get_by_role("button", name="Set price").first.click()
    expect(page.locator("[data-label=Followed]")).to_contain_text("Yes", timeout=30_000)
    page.get_by_role("button", name="Sold").first.click()
    arrives_at(page, "Left your stock today")


def test_a_buyer_goes_from_a_budget_to_a_shortlist_of_five(page):
    page.goto("/choose")
    page.get_by_label("Budget").fill("15000")
    page.get_by_role("button", name="Show models").click()
    arrives_at(page, "How new a car it buys")
    for place in (3, 4, 5):
        page.locator("[data-pick]").nth(place).click()
    page.get_by_role("link", name="See all").first.click()
    arrives_at(page, "Cars on offer")
    for place in (0, 1):
        page.locator("[data-pick]").nth(place).click()
    page.get_by_role("link", name="Compare 5 cars").click()
    arrives_at(page, "Which is the best buy?")
    expect(page.locator("[data-label='Loses a year']")).to_have_count(5)
