from forecourt.liquidity.supply import supply_by_age
from tests.history.in_memory import derive_history
from tests.made_up import car, day, shown


def test_the_kind_whose_cars_go_sooner_comes_first_with_its_days_in_the_interval():
    def on_offer(today, year, stay):
        """Two arrive each day, and stay for about so many days. Equal stays would be taken for an expiry."""
        here = (n for n in range(-100, 2 * (today + 1)) if today < n // 2 + stay + n % 7 - 3)
        return [
            car(200 + n, id=f"{year}-{n}", year=year, mileage=20_001 + 37_003 * n % 100_000) for n in here
        ]

    new, old = day(0).year - 3, day(0).year - 10
    days = [shown(n, on_offer(n, new, stay=30) + on_offer(n, old, stay=10)) for n in range(50)]
    table = supply_by_age(derive_history(days))
    assert table["ages"].tolist() == ["8 to 12 years", "Up to 3 years"]
    assert ((table["low"] < [10, 30]) & (table["high"] > [10, 30])).all()
    assert table["high"][0] < table["low"][1]
