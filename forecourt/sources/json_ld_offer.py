"""The asking price among a vehicle's JSON-LD offers, told apart from leases, rates and list prices."""

import re
from collections.abc import Iterator

from forecourt.listings.currencies import only_currency
from forecourt.listings.record import Flag
from forecourt.listings.titles import starts_with_make
from forecourt.listings.vocabulary import is_rate
from forecourt.sources import values
from forecourt.sources.json_ld import Graph, Node, types
from forecourt.sources.prices import Price, read_price
from forecourt.sources.values import at, items, number

# The look-behinds keep "please", "release" and "Yorkshire" from matching.
_FINANCE = re.compile(
    r"(?<!p)(?<!re)leas(?:e|ing)|financ|finanz|\bpc[ph]\b|(?<!s)hire"
    r"|install?ment|down ?payment|deposit|subscr",
    re.I,
)
_LABELS = ("businessFunction", "priceType", "priceComponentType", "category", "unitText", "price")
_RATE_KEYS = {"billingDuration", "billingIncrement", "leaseLength"}
_PERIODS = ("MON", "WEE", "DAY", "ANN")
_CODE = re.compile("[A-Z]{3}")
_LIST_PRICE = re.compile(r"ListPrice|MSRP|SRP|Strikethrough|InvoicePrice", re.I)


def asking_price(offers: list[Node], graph: Graph) -> Price:
    """Return the first price that is not a lease, a monthly rate, a deposit or a list price."""
    only_finance = False
    for offer, terms in _priced(offers, graph):
        if _is_finance(terms) or (_repeats_a_rate(offer, graph) if terms is offer else _is_finance(offer)):
            only_finance = True
        elif amount := _amount(terms.get("price")):
            currency = _currency(offer, terms)
            # American prices never include sales tax.
            is_net = _is_without_tax(offer, amount, graph) and currency not in ("USD", "CAD")
            return Price(amount, currency, (Flag.WITHOUT_VAT,) if is_net else ())
    return Price(flags=(Flag.INSTALMENT,) if only_finance else ())


def _amount(value: object) -> float | None:
    return read_price(value).amount if isinstance(value, str) else number(value)


def _currency(offer: Node, terms: Node) -> str | None:
    code = (values.text(terms.get("priceCurrency") or offer.get("priceCurrency")) or "").upper()
    return code if _CODE.fullmatch(code) else only_currency(f"{code} {values.text(terms['price'])}")


def _is_without_tax(offer: Node, amount: float, graph: Graph) -> bool:
    terms = graph.one(offer.get("priceSpecification"))
    return at(terms, "valueAddedTaxIncluded") is False and number(terms.get("price")) in (None, amount)


def _priced(offers: list[Node], graph: Graph) -> Iterator[tuple[Node, Node]]:
    """Yield (offer, terms) for each current price. `terms` is the offer or one of its specifications."""
    for offer in offers:
        if "price" in offer:
            yield offer, offer
        elif "lowPrice" in offer and offer["lowPrice"] == offer.get("highPrice"):
            yield offer, {"price": offer["lowPrice"]}
        for terms in map(graph.resolve, items(offer.get("priceSpecification"))):
            if isinstance(terms, dict) and not _LIST_PRICE.search(values.text(terms.get("priceType")) or ""):
                yield offer, terms


def _is_finance(terms: Node) -> bool:
    if not _RATE_KEYS.isdisjoint(terms) or "offerforlease" in types(terms):
        return True
    quantity = terms.get("referenceQuantity")
    if terms.get("unitCode") in _PERIODS or at(quantity, "unitCode") in _PERIODS:
        return True
    labels = [*map(terms.get, _LABELS), at(quantity, "unitText")]
    # A name that is the car's headline may boast of "12 months MOT" or "finance available".
    if (name := values.text(terms.get("name"))) and not starts_with_make(name):
        labels.append(name)
    words = " ".join([label[: values.MAX_FIELD_LENGTH] for label in labels if isinstance(label, str)])
    return bool(words and (_FINANCE.search(words) or is_rate(words)))


def _repeats_a_rate(offer: Node, graph: Graph) -> bool:
    """Whether the offer's own price only repeats a monthly rate from its specifications."""
    return "priceSpecification" in offer and any(
        isinstance(terms, dict)
        and number(terms.get("price")) == number(offer["price"])
        and _is_finance(terms)
        for terms in map(graph.resolve, items(offer["priceSpecification"]))
    )
