"""The terms of the hedonic regression: which effects a price may have, and their design matrix."""

from dataclasses import dataclass

import numpy as np
from scipy import sparse

from forecourt.listings.plausibility import CLASSIC_AGE
from forecourt.pricing.features import (
    CATEGORIES,
    DAMAGE,
    UNSTATED,
    WEAR,
    Features,
    combine,
    frequent,
    look_up,
    unpack,
)

# Wear is drawn on these points, and flat beyond them.
GRIDS = {
    "age": np.arange(-1.0, CLASSIC_AGE + 1),
    "mileage": 1000.0 * np.array([0, 1, 5, 10, 20, 35, 50, 75, 100, 130, 160, 200, 250, 300, 400, 500, 700]),
    **{name: np.arange(5.0) for name in DAMAGE},
    "panel_damage": np.array([0.0, 1, 2, 4, 8, 16, 39]),
    "panels_not_original": np.array([0.0, 1, 13]),
}
# The price index has a point a week, or fewer over a long history.
INDEX_STEP_DAYS = 7
MAX_INDEX_POINTS = 160
# Solving costs the cube of the number of groups that several models share, such as towns or equipment.
MAX_SHARED_GROUPS = 350
MAX_GROUPS = 50_000
# Below these counts a group's own line would barely leave the market's.
MIN_CARS_FOR_SLOPE = 6
MIN_CARS_FOR_CURVE = 12
_NO_KNOTS = np.zeros(1)


@dataclass(frozen=True)
class Term:
    """For each group of cars, a constant or a broken line along one number."""

    # Labels whose combination makes a group. The last may be a bag, which puts a car in several.
    by: list[str]
    along: str
    knots: np.ndarray
    groups: np.ndarray
    # The size of effect, in log price, that is expected before the market has been seen.
    prior: float

    @property
    def width(self) -> int:
        return len(self.groups) * len(self.knots)

    @property
    def subject(self) -> str:
        """The fact whose effect this is."""
        return self.along or (self.by[-1] if self.by else "make")

    def members(self, cars: Features) -> tuple[np.ndarray, np.ndarray]:
        """The row and group of each car that is in a known group."""
        rows, labels = _memberships(cars, self.by)
        groups = look_up(self.groups, labels)
        known = groups >= 0
        return rows[known], groups[known]

    def entries(self, cars: Features) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        """Rows, columns and values of this term's part of the design matrix."""
        rows, groups = self.members(cars)
        if not self.along:
            return rows, groups, np.ones(len(rows))
        values = cars.numbers[self.along][rows]
        stated = ~np.isnan(values)
        left, share = between(self.knots, values[stated])
        rows, columns = rows[stated], groups[stated] * len(self.knots) + left
        return np.tile(rows, 2), np.concatenate([columns, columns + 1]), np.concatenate([1 - share, share])

    def precision(self) -> np.ndarray:
        """Of one group's values. A line is a random walk: neighbouring knots are alike."""
        steps = np.diff(np.eye(len(self.knots)), axis=0)
        return steps.T @ steps + np.eye(len(self.knots)) / len(self.knots) ** 2


def between(knots: np.ndarray, values: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The knot to the left of each value, and how far the value is towards the next."""
    place = np.interp(values, knots, np.arange(len(knots)))
    left = np.minimum(place.astype(int), len(knots) - 2)
    return left, place - left


def index_days(days_ago: np.ndarray) -> np.ndarray:
    """Where the market's level has its knots, from the newest listing back."""
    step = max(INDEX_STEP_DAYS, np.ceil(np.ptp(days_ago) / MAX_INDEX_POINTS))
    return np.arange(days_ago.min(), days_ago.max() + step, step)


def design(terms: list[Term], cars: Features) -> sparse.csr_array:
    blocks = []
    for term in terms:
        rows, columns, values = term.entries(cars)
        places = (rows.astype(np.int32), columns.astype(np.int32))
        blocks.append(sparse.csr_array((values, places), shape=(len(cars), term.width)))
    matrix = sparse.hstack(blocks, format="csr")
    matrix.eliminate_zeros()
    return matrix


def choose_terms(cars: Features, detailed: bool = True) -> list[Term]:
    """The terms that these cars can inform. Without detail: the same model's prices, adjusted for wear."""
    wanted = [
        _constant(cars, [], 1.0),
        _constant(cars, ["make"], 0.2),
        _constant(cars, ["model"], 0.2),
        _line(cars, [], "age", 0.5, straight=True),
        _line(cars, [], "mileage", 0.3, straight=True),
        _line(cars, [], "days_ago", 0.1, straight=True),
        *(_details(cars) if detailed else []),
    ]
    return [term for term in wanted if term is not None]


def _details(cars: Features) -> list[Term | None]:
    extras = [name for name in cars.labels if name not in ("make", "model", *CATEGORIES)]
    measures = [
        name for name in cars.numbers if name not in (*WEAR, "years_old", "days_ago", "found_in_place")
    ]
    return [
        _line(cars, [], "days_ago", 0.005),
        _line(cars, [], "found_in_place", 0.02),
        *(_line(cars, [], name, 0.05) for name in ("age", "mileage", *measures)),
        *(_line(cars, [], name, 0.01) for name in DAMAGE),
        *(_line(cars, [], name, 0.2, straight=True) for name in ("engine_cc", "power_hp")),
        _line(cars, ["model"], "age", 0.03),
        *(
            _line(cars, [group], name, 0.1, straight=True)
            for group in ("make", "model", "fuel", "gearbox", "body")
            for name in ("age", "mileage")
        ),
        *(_line(cars, ["model"], name, 0.1, straight=True) for name in measures),
        *(_constant(cars, [name], 0.04) for name in (*CATEGORIES, *extras) if name != "trim"),
        *(_constant(cars, ["model", name], 0.03) for name in ("trim", "fuel", "gearbox", "body", "drive")),
        *(_constant(cars, [name], 0.02) for name in ("words", "equipment", "flags")),
        _constant(cars, ["model", "words"], 0.02),
        _constant(cars, ["make", "name"], 0.02),
    ]


def _constant(cars: Features, by: list[str], prior: float) -> Term | None:
    rows, labels = _memberships(cars, by)
    if by[-1:] == ["name"]:
        # A fragment of only one model's name would repeat that model's own constant.
        labels = labels[np.unique(combine(cars.labels["model"][rows], labels), return_index=True)[1]]
    at_least = 1 if by in ([], ["make"], ["model"]) else 2
    groups = frequent(labels, at_least, MAX_GROUPS if "model" in by else MAX_SHARED_GROUPS)
    return Term(by, "", _NO_KNOTS, groups, prior) if len(groups) else None


def _line(cars: Features, by: list[str], along: str, prior: float, straight: bool = False) -> Term | None:
    values = cars.numbers[along]
    stated = ~np.isnan(values)
    groups = frequent(
        _memberships(cars, by)[1][stated],
        (MIN_CARS_FOR_SLOPE if straight else MIN_CARS_FOR_CURVE) if by else 1,
        MAX_GROUPS,
    )
    if not len(groups) or np.ptp(values[stated]) == 0:
        return None
    if along in GRIDS:
        knots = GRIDS[along]
    elif along == "days_ago":
        knots = index_days(values)
    else:
        knots = np.unique(np.quantile(values[stated], [0.002, 0.02, *np.arange(0.1, 1, 0.1), 0.98, 0.998]))
    if len(knots) < 2:
        return None
    return Term(by, along, knots[[0, -1]] if straight else knots, groups, prior)


def _memberships(cars: Features, by: list[str]) -> tuple[np.ndarray, np.ndarray]:
    if not by:
        return np.arange(len(cars)), np.full(len(cars), UNSTATED + 1)
    rows, last = (
        unpack(cars.bags[by[-1]]) if by[-1] in cars.bags else (np.arange(len(cars)), cars.labels[by[-1]])
    )
    return rows, combine(*(cars.labels[name][rows] for name in by[:-1]), last)
