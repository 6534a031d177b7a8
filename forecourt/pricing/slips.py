"""Finds an engine figure that such cars never have, such as 3,900 cc in a hybrid Passat."""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from forecourt.listings.arrays import UNSTATED, Columns, combine, frequent, look_up
from forecourt.pricing.naming import ENGINE

# Fewer cars do not show which engines a family has.
MIN_CARS = 12
# Training adverts have slips too. So this many figures at each end of a span are ignored, or this share if
# that is more.
ODD_CARS, ODD_SHARE = 2, 0.002
# A figure is a slip if it lies this factor outside its span. Power gets more room, since one engine is sold
# with many powers.
SLIP_FACTOR = {"engine_cc": 1.2, "power_hp": 1.6}
# Engines change with the generations, so the years are cut into eras of this length.
ERA_YEARS = 5
# The features that say which figure was passed over.
SLIPS = {name: f"odd_{name}" for name in ENGINE}


@dataclass(frozen=True)
class EngineSpans:
    """The engines that each family is sold with: in all, with each fuel, and with each fuel in each era."""

    kinds: np.ndarray
    # Logs, in a row for each of `kinds` and a last one for any other, and a column for each of ENGINE.
    least: np.ndarray
    most: np.ndarray
    # Labels for each pair of a family and a figure that more than ODD_CARS cars have. Those are never slips.
    repeated: np.ndarray

    @classmethod
    def of(cls, labels: Columns, years: np.ndarray, sizes: Columns) -> "EngineSpans":
        kinds = np.concatenate(_kinds(labels, years))
        figures = pd.DataFrame({name: np.resize(sizes[name], len(kinds)) for name in ENGINE})[
            kinds != UNSTATED
        ]
        kinds = kinds[kinds != UNSTATED]
        counts = figures.groupby(kinds).transform("count")
        odd = np.maximum(ODD_CARS, ODD_SHARE * counts)
        ranks = figures.groupby(kinds).rank(method="first")
        usual = figures.where((counts >= MIN_CARS) & (ranks > odd) & (ranks <= counts - odd)).groupby(kinds)
        least, most = (np.vstack([ends, np.full(len(ENGINE), np.nan)]) for ends in (usual.min(), usual.max()))
        engines = _engines(labels, sizes).ravel()
        return cls(np.unique(kinds), least, most, frequent(engines, ODD_CARS + 1, len(engines)))

    def without_slips(self, labels: Columns, years: np.ndarray, sizes: Columns) -> Columns:
        """Return the ENGINE figures with each slip set to NaN, and the SLIPS flags that mark them."""
        figures = np.column_stack([sizes[name] for name in ENGINE])
        # The narrowest kind that has enough cars decides.
        least = most = np.full(figures.shape, np.nan)
        for places in look_up(self.kinds, np.array(_kinds(labels, years))):
            is_known = ~np.isnan(self.least[places])
            least, most = (
                np.where(is_known, self.least[places], least),
                np.where(is_known, self.most[places], most),
            )
        beyond = np.fmax(least - figures, figures - most)
        # A rare version is no slip. It shows in both figures, or in a word such as GTI.
        is_version = (beyond > 0).all(axis=1) | (labels["sporting"] != UNSTATED)
        is_repeated = look_up(self.repeated, _engines(labels, sizes)) >= 0
        is_slip = (
            (beyond > np.log([SLIP_FACTOR[name] for name in ENGINE])) & ~is_version[:, None] & ~is_repeated
        )
        believed = dict(zip(ENGINE, np.where(is_slip, np.nan, figures).T, strict=True))
        return believed | dict(zip(SLIPS.values(), is_slip.T.astype(float), strict=True))


def _kinds(labels: Columns, years: np.ndarray) -> list[np.ndarray]:
    model, fuel, era = labels["model"], labels["fuel"], (years // ERA_YEARS).view(np.uint64)
    return [model, combine(model, fuel), combine(model, fuel, era)]


def _engines(labels: Columns, sizes: Columns) -> np.ndarray:
    """A label for each car's family with each of its figures."""
    return np.column_stack([combine(labels["model"], sizes[name].view(np.uint64)) for name in ENGINE])
