"""A small made-up page for each shape that a source reads."""

import json

from tests.crawling.made_up_sites import item_list, linked_data, scout_page, scout_row, whole_car

SCOUT_RESULTS = scout_page(
    [
        scout_row("a", searchResultType="Nfm", seller={"type": "PrivateSeller", "contactName": "A. Seller"}),
        scout_row("b", tracking={"fuelType": "3"}) | {"price": {"priceFormatted": "€ 299 / Monat"}},
        scout_row("c", searchResultSection="Recommendations"),
    ],
    total=42,
    pages=3,
)
SCOUT_ADVERT = json.dumps(
    {
        "pageProps": {
            "listingDetails": {
                "id": "a",
                "description": "Gepflegt<br />Motorschaden",
                "prices": {"public": {"price": "€ 1", "priceRaw": 1, "onRequestOnly": True}},
                "vehicle": {
                    "make": "Opel",
                    "model": "Corsa",
                    "licensePlate": "XX-000-X",
                    "mileageInKmRaw": 0,
                    "firstRegistrationDateRaw": "2021-03-01",
                    "equipment": {"comfort": [{"id": "Tempomat"}]},
                },
            }
        }
    }
)

_ARABAM_MODEL = {
    "Total": 1_500,
    "TotalPages": 75,
    "Documents": [
        {
            "Id": 11111111,
            "Url": "/ilan/sahibinden-satilik-bmw-3-serisi-320i/temiz/11111111",
            "Title": "Temiz }]; araç",
            "ModelName": "BMW 3 Serisi 320i M Sport",
            "Year": 2017,
            "Km": "98.000",
            "FormattedPrice": "1.250.000 TL",
            "DetailedProperties": [
                {"Key": "Vites", "Value": "Otomatik"},
                {"Key": "Yakıt", "Value": "Benzin"},
            ],
        }
    ],
}
_ARABAM_FACETS = [
    {
        "SubCategories": [
            {"RelativeUrl": "ikinci-el/otomobil/bmw-3-serisi", "Count": 900},
            {"RelativeUrl": "ikinci-el/otomobil/bmw-5-serisi", "Count": 600},
        ]
    }
]
ARABAM_RESULTS = f"""
<script>var model = {json.dumps(_ARABAM_MODEL)}; var facets = {json.dumps(_ARABAM_FACETS)};</script>
<table><tr class="listing-list-item bg-turbo-yellow" id="listing22222222">
<td><a class="link-overlay" href="/ilan/galeriden-satilik-bmw-5-serisi-520d/bakimli/22222222"></a></td>
<td class="listing-modelname">BMW 5 Serisi 520d</td><td>2014</td><td>210.000</td>
<td><span class="listing-price">30.000 EUR</span></td></tr></table>"""

_ARABAM_FACTS = {
    "Marka": "Fiat",
    "Seri": "Egea",
    "Model": "1.4 Fire Easy",
    "YIL": "2019",
    "Vites Tipi": "Düz",
    "Kasa Tipi": "Sedan, 5 Koltuk",
    "Motor Hacmi": "1201 - 1400 cm3",
    "Motor Gücü": "50 HP'ye kadar",
    "Ağır Hasarlı": "Evet",
    "Plaka Uyruğu": "Mavi plakalı",
    "Yıllık MTV": "4.100 TL",
}
ARABAM_ADVERT = (
    '<div class="desktop-information-price">610.000 TL</div>'
    + "".join(
        f'<div class="property-item"><div class="property-key">{label}</div>'
        f'<div class="property-value">{value}</div></div>'
        for label, value in _ARABAM_FACTS.items()
    )
    + """<div id="tab-description"><h3>Açıklama</h3><p>Tampon dönüşümü yapıldı.</p></div>
<div class="car-damage-info-item"><p>Orjinal</p><ul><li>Tavan</li></ul></div>
<div class="car-damage-info-item"><p>Lokal Boyalı</p><ul><li>Arka Kaput</li></ul></div>
<div class="car-damage-info-item"><p>Değişmiş</p><ul><li>-</li></ul></div>
<div class="car-damage-info-item"><p>Belirtilmemiş</p><ul><li>Motor Kaputu</li></ul></div>"""
)

HASZNALTAUTO_RESULTS = """<link rel="next" href="/szemelyauto/opel/page2">
<script>dataLayer.push({"list_result_count":26});</script>
<div class="row talalati-sor"><h3>
<a href="/szemelyauto/opel/astra_j/opel_astra_j_1_4-12345678#sid=1">OPEL ASTRA J 1.4 T Enjoy</a></h3>
<div class="pricefield-primary-highlighted">2&nbsp;390&nbsp;000 Ft</div>
<div class="pricefield-inactive">2 500 000 Ft</div>
<div class="talalatisor-info adatok"><span class="info">Benzin,</span><span class="info">2013,</span>
<span class="info">1 364 cm³,</span><span class="info">103 kW,</span><span class="info">12 km-re</span></div>
<span class="trader-name">Kereskedés: Minta Kft.</span></div>"""
HASZNALTAUTO_ADVERT = """<h1>OPEL ASTRA 1.4 T Enjoy</h1><table class="hirdetesadatok">
<tr><td class="bal pontos">Alaptípus ára:</td><td>1 000 000 Ft</td></tr>
<tr><td class="bal pontos">Vételár:</td><td><strong>2 390 000 Ft</strong></td></tr>
<tr><td class="bal pontos">Havi részlet:</td><td>50 000 Ft</td></tr>
<tr><td class="bal pontos">Évjárat:</td><td>2013/6</td></tr>
<tr><td class="bal pontos">Állapot:</td><td>Sérülésmentes</td></tr>
<tr><td class="bal pontos">Km. óra állás:</td><td>Nincs megadva</td></tr>
<tr><td class="bal pontos">Teljesítmény:</td><td>103 kW, 140 LE</td></tr>
<tr><td class="bal pontos">Szín:</td><td>Fekete (metál)</td></tr></table>
<div class="felszereltseg"><ul><li>tempomat</li><li>ülésfűtés</li></ul></div>"""


def _ss_row(path, *cells):
    link = f'<td><a class="am" href="/msg/lv/transport/cars/{path}.html">Labā stāvoklī</a></td>'
    return (
        f'<tr id="tr_1">{link}' + "".join(f'<td class="msga2-o pp6">{cell}</td>' for cell in cells) + "</tr>"
    )


SS_RESULTS = (
    "<table>"
    + _ss_row("peugeot/2008/aaaaa", "2008", "2016", "1.6D", "120 tūkst.", "7,900 €")
    + _ss_row("peugeot/2008/bbbbb", "2015", "1.2", "-", "6,500 €<br>maiņai")
    + _ss_row("tesla/model-3/ccccc", "Model 3", "2021", "60 tūkst.", "24,000 €")
    + '</table><a class="navi" href="page3.html">Iepriekšējie</a><a class="navi" href="page2.html">2</a>'
)
SS_ADVERT = """<div id="msg_div_msg">Labs auto.<table>
<tr><td class="ads_opt_name">Marka</td><td id="tdo_31">Land Rover Discovery</td></tr>
<tr><td class="ads_opt_name">Gads:</td><td id="tdo_18">2012 marts</td></tr>
<tr><td class="ads_opt_name">Motors:</td><td id="tdo_15">3.0 dīzelis</td></tr></table>
<b class="auto_c">Kruīza kontrole</b></div><span id="tdo_8">12 900 €</span>
<table><tr><td class="ads_contacts_name">Vieta:</td><td>Rīga</td></tr>
<tr><td class="msg_footer">Datums: 25.09.2026 11:03</td></tr></table>"""
SS_FEED = """<rss><channel><item><title>Labs auto</title>
<link>https://www.ss.com/msg/lv/transport/cars/audi/a4/ddddd.html</link>
<description><![CDATA[ Modelis: <b>A4</b><br/>Gads: <b>2010</b><br/>Cena: <b>4,200 €</b><br/> ]]>
</description>
</item></channel></rss>"""

EXCHANGE_RESULTS = """<span class="hdShow">Showing <span>1,204</span> matches</span>
<div class="result-item" adid="7" istrade="false" make="Ford" model="Transit"><a href="/ad/7">Ford</a>
<span class="price price--primary">£8,250</span><span>+ VAT</span>
<p class="key-details__item"></p><p class="key-details__item">40.1 mpg</p>
<p class="key-details__item">Mileage: Unknown</p><p class="key-details__item">Diesel</p></div>"""

BY_SOURCE = {
    "autoscout24": [SCOUT_RESULTS, SCOUT_ADVERT],
    "arabam": [ARABAM_RESULTS, ARABAM_ADVERT],
    "hasznaltauto": [HASZNALTAUTO_RESULTS, HASZNALTAUTO_ADVERT],
    "ss-lv": [SS_RESULTS, SS_ADVERT, SS_FEED],
    "exchangeandmart": [EXCHANGE_RESULTS],
    "any-site": [
        item_list([whole_car(1), whole_car(2)], '<a href="?page=2">2</a>'),
        linked_data(whole_car(1)),
    ],
}
