import pytest

from forecourt.listings.snapshot import Kind
from forecourt.sources.files.snapshots import read_import

HEADER = "make,model,year,mileage,price"


def table(name, cell, count=12, header=HEADER):
    rows = (
        f'Ford,Focus,{2010 + n % 9},{40_001 + 977 * n},{9_000 + 370 * (n * 7 % 12)},"{cell(n)}"'
        for n in range(count)
    )
    return "\n".join([f"{header},{name}", *rows])


@pytest.mark.parametrize(
    ("name", "cell"),
    [
        ("listing_key", lambda n: f"{5_000 + 37 * n}"),
        ("zz", lambda n: f"k{n}x9"),
        ("zz", lambda n: 7_300_000 + 91 * n),
    ],
)
def test_an_id_is_found_under_any_name(imported, name, cell):
    listings, report = imported(table(name, cell), "2026-05-01.csv")
    # Under a name that does not say so, a code may be a plate or a phone number.
    assert (listings["id"].tolist() == [str(cell(n)) for n in range(12)]) == (name == "listing_key")
    assert listings["id"].equals(
        imported(table(name, cell).replace("Focus", "Ka"), "2026-05-02.csv")[0]["id"]
    )
    assert (report.columns[-1].field, list(listings.filter(like="extra_"))) == ("id", [])


@pytest.mark.parametrize(
    ("name", "cell"),
    [
        ("weight", lambda n: 1_200 + 7 * n),
        ("zz", lambda n: f"{1_200 + 7 * n}kg"),
        ("zz", lambda n: f"0401234{100 + n}"),
        ("zz", lambda n: f"WVWZZZ1KZAW00{1000 + n}"),
        ("key", lambda n: n + 1),
    ],
)
def test_measures_contacts_and_row_numbers_are_not_taken_for_ids(imported, name, cell):
    assert imported(table(name, cell), "2026-05-01.csv")[1].columns[-1].field != "id"


def test_a_code_that_names_another_car_each_day_is_no_id(save, options):
    paths = [save(table("zz", lambda n, d=d: f"k{(n + d) % 12}x9"), f"2026-05-0{d}.csv") for d in (1, 2, 3)]
    assert {snapshot.kind for snapshot in read_import(paths, options()).snapshots} == {Kind.SAMPLE}


@pytest.mark.parametrize(
    ("address", "kept"),
    [
        ("/cars/focus_25700{n:05}?context=H4s{day}x{n}&pos={n}", "/cars/focus_2570000003"),
        ("/cars/focus-{n}?h={day}z{n}", "/cars/focus-3"),
        ("/view.php?h={day}zzzz{n}&id={n}", "/view.php?id=3"),
        ("/view.php?h={day}zzzz{n}&item=b{n}&lang=en", "/view.php?item=b3"),
        ("/detail?sr={n}&veh=k9{n}xyz", "/detail?veh=k93xyz"),
        ("/#/ad/{n}", "/#/ad/3"),
        ("/car/{n};jsessionid={day}A{n}", "/car/3"),
    ],
)
def test_tokens_in_an_address_are_no_part_of_the_id(imported, address, kept):
    for day in (1, 2):
        content = table("url", lambda n, day=day: "https://ads.example" + address.format(n=n, day=day))
        assert imported(content, f"2026-05-0{day}.csv")[0]["id"][3] == f"https://ads.example{kept}"


def test_an_address_beats_a_code_that_may_change_with_each_scrape(imported):
    listings = imported(
        table("scrape_id,url", lambda n: f'q{n}z7","https://ads.example/{n}'), "2026-05-01.csv"
    )[0]
    assert listings["id"].equals(listings["url"])


def test_a_junk_id_gives_way_to_the_address(imported):
    content = table("stock,url", lambda n: f'{"Call us!" if n < 3 else f"S{n}"}","https://ads.example/{n}')
    assert imported(content)[0]["id"].nunique() == 12


def test_a_nul_in_an_id_is_dropped(imported):
    content = '[{"id": "a\\u00001", "make": "Kia", "model": "Rio", "year": 2018, "price": 9000}]'
    assert imported(content, "cars.json")[0]["id"].tolist() == ["a1"]


@pytest.mark.parametrize("name", ["handled", "inspection", "zz"])
@pytest.mark.parametrize(
    "people",
    [("Anna Example", "Max Muster"), ("Muster, Max", "Beispiel, Eva"), ("anna example", "max muster")],
)
def test_names_are_not_stored(imported, name, people):
    listings, report = imported(table(name, lambda n: people[n % 2], count=40))
    assert (list(listings.filter(like="extra_")), "person" in report.columns[-1].how) == ([], True)


def test_unknown_text_is_kept_only_with_a_sign_that_it_is_a_fact_or_on_the_users_word(imported):
    def extras(name, words, **given):
        return list(imported(table(name, lambda n: words[n % 2]), **given)[0].filter(like="extra_"))

    assert extras("zz", ("anna", "max")) == extras("zz", ("Anna Black", "Max Brown")) == []
    assert extras("Service", ("Anna", "Max")) == extras("First owner", ("Anna", "Max")) == []
    assert extras("zz", ("anna", "max"), mapping={"zz": "extra_zz"}) == ["extra_zz"]
    assert extras("zz", ("yes", "no")) == extras("zz", ("leather", "cloth")) == ["extra_zz"]
    assert extras("upholstery", ("nappa", "tartan")) == ["extra_upholstery"]


@pytest.mark.parametrize(
    ("name", "marked", "plain", "flag"),
    [
        ("purchase_status", "sold", "selling", "sold"),
        ("Date sold", "2026-04-02", "", "sold"),
        ("Sold", "x", "no", "sold"),
        ("title", "Sold: Ford Focus", "Ford Focus SIMILAR SOLD", "sold"),
        ("zz", "Verkauft", "", "sold"),
        ("offer_type", "lease", "sale", "instalment"),
        ("title", "SOLD Ford Focus", "Ford Focus, sold as seen", "sold"),
        ("title", "Ford Focus SOLD", "SOLD with a new MOT: Ford Focus", "sold"),
        ("title", "Ford Focus 1.6 SOLD", "Ford Focus, need it SOLD", "sold"),
        ("title", "Sold 2018 Ford Focus", "Ford Focus NOT SOLD", "sold"),
    ],
)
def test_what_a_row_says_of_its_offer_is_read_wherever_it_stands(imported, name, marked, plain, flag):
    listings = imported(table(name, lambda n: plain if n else marked))[0]
    assert listings["flags"].dropna().to_dict() == {0: flag}


def test_a_badge_beside_the_price_is_read(imported):
    listings = imported(f"{HEADER}\nKia,Rio,2018,80000,€9000 Sold\nKia,Rio,2019,70000,€9500")[0]
    assert (listings["price"].tolist(), listings["flags"].dropna().to_dict()) == ([9_000, 9_500], {0: "sold"})


def test_the_advertised_price_beats_the_sticker_which_fills_its_gaps(imported):
    header = "Make,Model,Year,MSRP,Retail Price,Internet Price"
    content = f"{header}\nFord,Ka,2020,16000,14900,13900\nFord,Ka,2021,16000,14200,"
    assert imported(content)[0]["price"].tolist() == [13_900, 14_200]
