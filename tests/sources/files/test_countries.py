import pandas as pd
import pytest

FIELDS = ["make", "year", "mileage", "price", "fuel", "gearbox"]
HEADERS_AND_ROWS = {
    "JPY": (
        "メーカー;車種;年式;走行距離;本体価格;燃料;ミッション\n"
        "トヨタ;プリウス;H30;4.5万km;150.5万円;ガソリン;フロア6MT"
    ),
    "KRW": (
        "제조사;모델;연식;주행거리;가격(만원);연료;변속기\n도요타;캠리;18/03식;45,000km;1,505;가솔린;수동"
    ),
    "CNY": (
        "标题;上牌时间;表显里程(万公里);售价;燃料类型;变速箱\n"
        "丰田卡罗拉 2017款;2018年3月;4.5;15.05万;汽油;手动"
    ),
    "RUB": (
        "Марка;Модель;Год;Пробег;Цена, руб.;Топливо;КПП\n"
        "Тойота;Camry;2018 г.;45 тыс. км;1 505 000;бензин;механика"
    ),
    "UAH": (
        "Марка;Модель;Рік;Пробіг (тис. км);Ціна;Паливо;Коробка\n"
        "Toyota;Yaris;2018;45;1 505 000 грн;Бензин;Ручна"
    ),
    "BRL": (
        "Marca;Modelo;Ano;KM;Valor;Combustível;Câmbio\n"
        "Toyota;Etios;2018/2019;45 mil km;R$ 150.500,00;Gasolina;Mecânico"
    ),
    "IDR": (
        "Merek;Model;Tahun;Jarak Tempuh;Harga;Bahan Bakar;Transmisi\n"
        "Toyota;Agya;2018;45 rb km;Rp 150,5 Juta;Bensin;Manual"
    ),
    "VND": (
        "Hãng xe;Dòng xe;Năm sản xuất;Số Km đã đi;Giá;Nhiên liệu;Hộp số\n"
        "Toyota;Vios;2018;4,5 vạn km;1 Tỷ 505 Triệu;Xăng;Số sàn"
    ),
    "THB": ("ยี่ห้อ;รุ่น;ปี;เลขไมล์;ราคา;เชื้อเพลิง;เกียร์\nโตโยต้า;Vios;2561;45,000 กม.;1.505 ล้านบาท;เบนซิน;เกียร์ธรรมดา"),
    "SAR": (
        "الماركة;الطراز;سنة الصنع;الممشى;السعر;نوع الوقود;ناقل الحركة\n"
        "تويوتا;كامري;٢٠١٨;٤٥٬٠٠٠ كم;١٥٠٥٠٠ ريال;بنزين;يدوي"
    ),
    "EUR": (
        "Μάρκα;Μοντέλο;Χρονολογία;Χιλιόμετρα;Τιμή;Καύσιμο;Σασμάν\n"
        "Toyota;Yaris;3/2018;45.000 χλμ;15.050 €;Βενζίνη;Χειροκίνητο"
    ),
    "NOK": (
        "Merke;Modell;År;Kilometer;Pris;Drivstoff;Girkasse\n"
        "Toyota;Yaris;2018;45 000;150 500 kr;Bensin;Manuell"
    ),
    "SEK": (
        "Märke;Modell;Modellår;Mil;Pris;Drivmedel;Växellåda\nToyota;Yaris;2018;4 500;150 500:-;Bensin;Manuell"
    ),
    "RON": (
        "Marcă;Model;An;Rulaj;Preț (lei);Combustibil;Cutie de viteze\n"
        "Toyota;Yaris;2018;45 000 km;150 500;Benzină;Manuală"
    ),
    "ARS": (
        "Marca;Modelo;Año;Kilómetros;Precio;Combustible;Transmisión\n"
        "Toyota;Etios;2018;45.000;$ 15.050.000;Nafta;Manual"
    ),
}
PRICES = {
    **dict.fromkeys(HEADERS_AND_ROWS, 150_500),
    **dict.fromkeys(("JPY", "RUB", "UAH", "THB"), 1_505_000),
    **{"KRW": 15_050_000, "ARS": 15_050_000, "IDR": 150_500_000, "VND": 1_505_000_000, "EUR": 15_050},
}


@pytest.mark.parametrize("currency", HEADERS_AND_ROWS)
def test_a_country_s_file_needs_no_options(imported, currency):
    listings, _ = imported(HEADERS_AND_ROWS[currency], currency=currency)
    assert listings.loc[0, FIELDS].tolist() == ["Toyota", 2018, 45_000, PRICES[currency], "petrol", "manual"]
    assert pd.notna(listings.loc[0, "model"])
