"""A dealer's margin or cost: an amount of money, or a share of a price."""

from dataclasses import dataclass
from numbers import Real
from typing import Any

from forecourt.display.phrases import money
from forecourt.errors import ForecourtError
from forecourt.sources.files.options import ImportOptions
from forecourt.sources.files.typed import LARGEST_NUMBER, read_figure

GivenCharge = str | float | None


@dataclass(frozen=True)
class Charge:
    amount: float = 0.0
    share: float = 0.0

    def on(self, price: Any) -> Any:
        """Return the amount for a price, or for each of an array of prices."""
        return self.amount + self.share * price

    def in_words(self, price: str, currency: str) -> str:
        return f"{100 * self.share:g}% of {price}" if self.share else money(self.amount, currency)

    def replaced_by(
        self, given: GivenCharge, label: str, options: ImportOptions, least: float = 1
    ) -> "Charge":
        """Return the charge that the user gave, or this one if none was given.

        It may be a number, or text such as '1,200' or '10%'. `label` names it in an error. An amount between
        0 and `least` is refused.
        """
        text = "" if given is None else str(given).strip()[:40]
        if not text:
            return self
        refusal = f"Give the {label} as an amount such as 500 or a share such as 5%, not {text!r}."
        if "%" in text:
            try:
                share = float(text.strip("% ").replace(",", ".")) / 100
            except ValueError:
                raise ForecourtError(refusal) from None
            if not 0 <= share < 1:
                raise ForecourtError(refusal)
            return Charge(share=share)
        amount = float(given) if isinstance(given, Real) else read_figure("price", text, options, label)
        # A margin of '10' more likely means 10% than ten euros.
        if not (amount == 0 or least <= amount < LARGEST_NUMBER):
            raise ForecourtError(refusal)
        return Charge(amount)
