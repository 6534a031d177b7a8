import pandas as pd
import pytest

from forecourt.errors import ForecourtError
from forecourt.listings.record import extra_columns
from forecourt.sources.files.cars import read_cars, read_frame
from tests.sources.files.stated import stated

STOCK = """Example Motors stock list

Reg;Vehicle;Year;Miles;Cost;Retail;Date in;Doors
AB12 CDE;Ford Fiesta 1.0 Zetec;2018;45k;£6,200;£7,995;14/05/2026;5
AB12 CDE;Ford Fiesta 1.0 Zetec;2018;45k;£6,200;£7,995;14/05/2026;5

CD34 EFG;VW Golf GTI;2020;lots;£17,000;;01/06/2026;3
TOTAL;;;;£29,400;£15,990;;
"""


@pytest.fixture
def stock(save, options):
    return read_cars(save(STOCK.encode("cp1252")), options(currency="GBP", unit="mi"))


def test_every_car_keeps_its_row_and_its_own_cells(stock):
    assert stock.table["Cost"].tolist() == ["£6,200", "£6,200", "£17,000"]
    assert stated(stock)["model"].tolist() == ["Fiesta", "Fiesta", "Golf"]
    assert [note.row for note in stock.report.set_aside] == [1, 8]


def test_cost_and_days_in_stock_are_read_and_are_no_extras(stock):
    assert stated(stock)[["cost", "days_in_stock"]].to_numpy().tolist() == [
        [6200, 18],
        [6200, 18],
        [17000, 0],
    ]
    assert extra_columns(stated(stock)) == ["extra_doors"]


def test_a_cell_that_cannot_be_read_is_that_row_s_problem(stock):
    assert [car.problem for car in stock.cars] == [None, None, "row 7: cannot read the mileage 'lots'"]


def test_a_row_with_shifted_cells_is_kept_but_not_read(save, options):
    reading = read_cars(save("make,model,mileage,year\nKia,Rio,60,000,2019\nKia,Rio,60000,2019\n"), options())
    assert stated(reading)["mileage"].isna().tolist() == [True, False]
    assert [bool(car.problem) for car in reading.cars] == [True, False]


def test_a_file_that_names_no_cars_is_refused(save, options):
    with pytest.raises(ForecourtError, match="no make or model"):
        read_cars(save("a,b\n1,2\n"), options())


def test_a_year_with_a_digit_too_many_is_no_spreadsheet_date(options):
    def years(*cells):
        frame = pd.DataFrame({"make": "Kia", "model": "Ceed", "year": cells})
        return stated(read_frame(frame, options()))["year"].fillna(0).tolist()

    assert years("20177") == [0]
    assert years("2016", "20177", "43101") == [2016, 0, 2018]
    assert years("43101", "44200", "25569") == [2018, 2021, 1970]


def test_a_file_that_has_only_a_total_has_no_cars(save, options):
    with pytest.raises(ForecourtError, match="there are no cars"):
        read_cars(save("make,model,year,price\nTotal,,,100000\n"), options())
