"""Little or odd data gives reasons, never a failure."""

import re
from dataclasses import replace

import pytest

from forecourt.analysis.report.render import render
from forecourt.analysis.report.sections import write_sections
from forecourt.listings.record import DESCRIPTION, with_all_columns

OPTIONAL = [name for name in DESCRIPTION if name not in ("year", "mileage")]
MARKETS = {
    "one listing": lambda rows: rows.head(1),
    "thirty listings": lambda rows: rows.head(30),
    "one make and model": lambda rows: rows[rows["model"] == "Pebble"].head(60),
    "only year and mileage": lambda rows: rows.head(110).drop(columns=OPTIONAL),
    "no mileage": lambda rows: rows.head(60).drop(columns="mileage"),
    "no price": lambda rows: rows.head(60).drop(columns="price"),
    "one price": lambda rows: rows.head(60).assign(price=9_000),
    "one year": lambda rows: rows.head(60).assign(year=2020, month=None),
    "one car many times": lambda rows: rows.iloc[[0] * 60].assign(id=range(60), price=range(9_000, 9_060)),
    "every model once": lambda rows: rows.head(40).assign(model=[f"M{number}" for number in range(40)]),
}


def report_on(study):
    sections = write_sections(study, lambda _: None)
    assert "</html>" in render(study, sections)
    for section in sections:
        for exhibit in section.exhibits.values():
            assert not re.search(r"\b(nan|inf|None)\b", exhibit.note + exhibit.finding)
    return {section.title: section for section in sections}


@pytest.mark.parametrize("cut", MARKETS.values(), ids=MARKETS)
def test_a_thin_day_gives_a_report_with_reasons(market, study_of, cut):
    day = market.snapshot(market.days[-1])
    listings = with_all_columns(cut(day.listings).reset_index(drop=True))
    sections = report_on(study_of([replace(day, listings=listings)]))
    assert sections["Data"].findings
    assert sections["Time"].reason
    assert "No car has been seen to go" in sections["Liquidity"].exhibits["Survival"].note


def test_a_few_days_of_a_small_market_give_what_they_can(market, study_of):
    days = [market.snapshot(day) for day in market.days[:8]]
    few = (replace(day, listings=day.listings[day.listings["model"] == "Titan"]) for day in days)
    sections = report_on(study_of(few))
    assert sections["Data"].exhibits["Price cuts and rises"].tables
    assert "needs 100 exits" in sections["Liquidity"].exhibits["Hazard ratios"].note
