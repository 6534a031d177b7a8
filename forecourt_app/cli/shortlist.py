"""Printing the shortlist of `value`."""

from functools import partial
from typing import TYPE_CHECKING

from forecourt.display.phrases import UNKNOWN, car_name, chance, distance, money, whole
from forecourt_app.cli.options import Format
from forecourt_app.cli.output import show, write, write_table
from forecourt_app.messages import say_each

if TYPE_CHECKING:
    from forecourt.valuation.answer import Answer
    from forecourt_app.answers.market import Market
    from forecourt_app.answers.shortlist import Contender, Shortlist

HEADER = (
    "Rank",
    "Car",
    "Mileage",
    "Price",
    "Fair",
    "Verdict",
    "Days",
    "Gone 14 d",
    "Cut 14 d",
    "Open at",
    "Up to",
    "Loss a year",
)
# These facts are printed below the table, which is already as wide as a terminal.
_FACTS = ("fuel", "gearbox", "location")


def show_shortlist(market: "Market", found: "Shortlist", format: Format) -> None:
    if format != Format.TABLE:
        show(found.table, format)
        return say_each(found.notes)
    lines = [_line(market, each, each.answer) for each in found.contenders if each.answer]
    write_table(HEADER, lines, set(HEADER) - {"Car", "Verdict"})
    write()
    for each in found.contenders:
        facts = [each.answer.car[name] for name in _FACTS] if each.answer else []
        described = f" ({', '.join(filter(None, facts)).replace('_', ' ')})" if any(facts) else ""
        remarks = "; ".join(_remarks(each))
        line = f"{whole(each.rank)}  {each.given}{described}{f': {remarks}' if remarks else ''}"
        write(line, "yellow" if remarks else "")
    return say_each(found.notes)


def _line(market: "Market", contender: "Contender", answer: "Answer") -> list[str]:
    cost = partial(money, currency=market.currency)
    return [
        whole(contender.rank),
        car_name(answer.car),
        distance(answer.car["mileage"], market.unit),
        cost(answer.price),
        UNKNOWN if answer.doubt else cost(answer.fair_price),
        answer.rating or UNKNOWN,
        whole(contender.days_on_market),
        chance(answer.gone_14d),
        chance(answer.cut_14d),
        cost(answer.opening_offer),
        cost(answer.walk_away),
        cost(answer.yearly_loss),
    ]


def _remarks(contender: "Contender") -> list[str]:
    if (answer := contender.answer) is None:
        return [contender.problem or ""]
    advert = answer.advert
    has_left = f"its advert is {advert['status']}" if advert and not advert.is_live else None
    return [remark for remark in (has_left, answer.doubt, answer.caution) if remark]
