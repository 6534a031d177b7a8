"""Finds an engine figure that such cars never have, such as 3,900 cc in a hybrid Passat."""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from forecourt.listings.arrays import UNSTATED, Columns, combine, look_up
from forecourt.pricing.naming import ENGINE

# Fewer cars do not show which engines a family has.
MIN_CARS = 12
# Other adverts have slips too, so this many of the largest and smallest figures do not count, or this share.
ODD_CARS, ODD_SHARE = 2, 0.002
# A figure is a slip if it is this many times beyond all the rest. One engine is sold with many powers.
BEYOND = {"engine_cc": 1.3, "power_hp": 1.6}
# The features that say which figure was passed over.
SLIPS = {name: f"odd_{name}" for name in ENGINE}


@dataclass(frozen=True)
class EngineSpans:
    """The engines that each family is sold with: in all, and with each fuel."""

    kinds: np.ndarray
    # Logs, in a row for each of `kinds` and a last one for any other, and a column for each of ENGINE.
    least: np.ndarray
    most: np.ndarray

    @classmethod
    def of(cls, labels: Columns, sizes: Columns) -> "EngineSpans":
        kinds = np.concatenate(_kinds(labels))
        figures = pd.DataFrame({name: np.tile(sizes[name], 2) for name in ENGINE})[kinds != UNSTATED]
        kinds = kinds[kinds != UNSTATED]
        counts = figures.groupby(kinds).transform("count")
        odd = np.maximum(ODD_CARS, ODD_SHARE * counts)
        ranks = figures.groupby(kinds).rank(method="first")
        usual = figures.where((counts >= MIN_CARS) & (ranks > odd) & (ranks <= counts - odd)).groupby(kinds)
        least, most = (np.vstack([ends, np.full(len(ENGINE), np.nan)]) for ends in (usual.min(), usual.max()))
        return cls(np.unique(kinds), least, most)

    def without_slips(self, labels: Columns, sizes: Columns) -> Columns:
        """ENGINE, with each slip unknown, and SLIPS."""
        of_family, of_fuel = (look_up(self.kinds, kinds) for kinds in _kinds(labels))
        least, most = (
            np.where(np.isnan(ends[of_fuel]), ends[of_family], ends[of_fuel])
            for ends in (self.least, self.most)
        )
        figures = np.column_stack([sizes[name] for name in ENGINE])
        beyond = np.fmax(least - figures, figures - most)
        # A rare version is no slip. It shows in both figures, or in a word such as GTI.
        is_version = (beyond > 0).all(axis=1) | (labels["sporting"] != UNSTATED)
        is_slip = (beyond > np.log([BEYOND[name] for name in ENGINE])) & ~is_version[:, None]
        believed = dict(zip(ENGINE, np.where(is_slip, np.nan, figures).T, strict=True))
        return believed | dict(zip(SLIPS.values(), is_slip.T.astype(float), strict=True))


def _kinds(labels: Columns) -> tuple[np.ndarray, np.ndarray]:
    return labels["model"], combine(labels["model"], labels["fuel"])
