"""The asking price among a vehicle's JSON-LD offers, told apart from leases, rates and list prices."""

import re
from collections.abc import Iterator

from forecourt.listings.currencies import only_currency
from forecourt.listings.record import Flag
from forecourt.listings.vocabulary import find_make, is_rate
from forecourt.sources import values
from forecourt.sources.json_ld import Graph, Node, types
from forecourt.sources.prices import Price
from forecourt.sources.values import at, items, number

# Not "please", "release" or "Yorkshire".
_FINANCE = re.compile(
    r"(?<!p)(?<!re)leas(?:e|ing)|financ|finanz|\bpc[ph]\b|(?<!s)hire"
    r"|install?ment|down ?payment|deposit|subscr",
    re.I,
)
_LABELS = ("businessFunction", "priceType", "priceComponentType", "category", "unitText", "price")
_LIST_PRICE = re.compile(r"ListPrice|MSRP|SRP|Strikethrough|InvoicePrice", re.I)


def asking_price(offers: list[Node], graph: Graph) -> Price:
    only_finance = False
    for offer, terms in _priced(offers, graph):
        if _is_finance(terms) or (terms is not offer and _is_finance(offer, with_specification=False)):
            only_finance = True
        elif amount := number(terms.get("price")):
            code = (values.text(terms.get("priceCurrency") or offer.get("priceCurrency")) or "").upper()
            currency = (
                code
                if re.fullmatch("[A-Z]{3}", code)
                else only_currency(f"{code} {values.text(terms['price'])}")
            )
            specification = graph.one(offer.get("priceSpecification"))
            is_net = at(specification, "valueAddedTaxIncluded") is False and number(
                at(specification, "price")
            ) in (None, amount)
            # American prices never include sales tax.
            return Price(
                amount, currency, (Flag.WITHOUT_VAT,) if is_net and currency not in ("USD", "CAD") else ()
            )
    return Price(flags=(Flag.INSTALMENT,) if only_finance else ())


def _priced(offers: list[Node], graph: Graph) -> Iterator[tuple[Node, Node]]:
    """Each offer with each node of it that states a price now asked."""
    for offer in offers:
        if "price" in offer:
            yield offer, offer
        elif "lowPrice" in offer and offer["lowPrice"] == offer.get("highPrice"):
            yield offer, {"price": offer["lowPrice"]}
        for terms in map(graph.resolve, items(offer.get("priceSpecification"))):
            if isinstance(terms, dict) and not _LIST_PRICE.search(values.text(terms.get("priceType")) or ""):
                yield offer, terms


def _is_finance(terms: Node, with_specification: bool = True) -> bool:
    if any(key in terms for key in ("billingDuration", "billingIncrement", "leaseLength")):
        return True
    if "offerforlease" in types(terms):
        return True
    quantity = terms.get("referenceQuantity")
    if any(at(node, "unitCode") in ("MON", "WEE", "DAY", "ANN") for node in (terms, quantity)):
        return True
    labels = [*map(terms.get, _LABELS), at(quantity, "unitText")]
    # A name that is the car's headline may boast of "12 months MOT" or "finance available".
    if (name := values.text(terms.get("name"))) and not find_make(name)[0]:
        labels.append(name)
    words = " ".join(label[: values.MAX_FIELD_LENGTH] for label in labels if isinstance(label, str))
    if words and (_FINANCE.search(words) or is_rate(words)):
        return True
    # An offer may repeat, as its own price, the monthly rate of its specification.
    specifications = items(terms.get("priceSpecification")) if with_specification else []
    return any(
        isinstance(part, dict)
        and number(part.get("price")) == number(terms.get("price"))
        and _is_finance(part, False)
        for part in specifications
    )
