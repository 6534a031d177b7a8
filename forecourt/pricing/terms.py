"""The terms of the hedonic regression: which effects a price may have."""

from dataclasses import dataclass, replace

import numpy as np

from forecourt.listings.arrays import UNSTATED, combine, frequent, item_hash, look_up, unpack
from forecourt.listings.plausibility import CLASSIC_AGE
from forecourt.pricing.features import BAGS, DAMAGE, DERIVED, WEAR, PriceFeatures
from forecourt.pricing.naming import ENGINE, USUAL_ENGINE
from forecourt.pricing.priors import PREMIUMS, SECOND_TO, SLOPES

# The points of each curve of wear. A curve is flat beyond its last point.
GRIDS = {
    "age": np.arange(-1.0, CLASSIC_AGE + 1),
    "mileage": 1000.0 * np.array([0, 1, 5, 10, 20, 35, 50, 75, 100, 130, 160, 200, 250, 300, 400, 500, 700]),
    **{name: np.arange(5.0) for name in DAMAGE},
    "use": np.array([0.0, 1, 2, 3, 4, 6, 8, 10, 12, 15, 18, 21, 24, 27, 30, 34, 38, 42, 46, 52, 60]),
    "heavy_damage": np.array([0.0, 1]),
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
# Adverts name no seller, so a small town's prices may be those of one dealer with odd habits. With so small
# an expected effect, a town needs about 400 cars for half of its premium to be believed.
TOWN_EFFECT = 0.006
_NO_KNOTS = np.zeros(1)
# The label of a term that has one group, which holds every car.
_ALL_CARS = "all cars"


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
    # The prior slope, for a straight line.
    slope: float = 0.0
    # The name of a number to subtract from `along`, such as the family's usual power.
    origin: str = ""
    # If true, `prior` is fixed and is not learnt from the market's prices.
    is_held: bool = False

    @property
    def width(self) -> int:
        return len(self.groups) * len(self.knots)

    @property
    def fact(self) -> str:
        """The fact that this term prices. For a line along wear, such as age by fuel, it is the grouping."""
        if self.by and (not self.along or self.along in WEAR):
            return self.by[-1]
        return self.along or "make"

    @property
    def labels(self) -> list[str]:
        return self.by or [_ALL_CARS]

    @property
    def has_bag(self) -> bool:
        return self.labels[-1] in BAGS

    def members(self, cars: PriceFeatures) -> tuple[np.ndarray, np.ndarray]:
        """The row and group of each car that is in a known group."""
        rows, labels = memberships(cars, self.by)
        groups = look_up(self.groups, labels)
        known = groups >= 0
        return rows[known], groups[known]

    def place_on_knots(self, cars: PriceFeatures) -> np.ndarray:
        """Return each car's position among the knots, or NaN if it lacks the number.

        2.5 is halfway between the third knot and the fourth.
        """
        if not self.along:
            return np.zeros(len(cars))
        values = cars.numbers[self.along] - cars.numbers.get(self.origin, 0)
        return np.interp(values, self.knots, np.arange(len(self.knots)))

    def expected(self) -> np.ndarray:
        """The coefficients before the market has been seen."""
        values = np.tile(self.slope * (self.knots - self.knots.mean()), len(self.groups))
        if len(self.by) == 1 and not self.along:
            for word, premium in PREMIUMS.get(self.by[0], {}).items():
                values[self.groups == item_hash(word)] = premium
        return values

    def precision(self) -> np.ndarray:
        """Return the prior precision matrix of one group's values.

        A line is a random walk, so neighbouring knots are expected to be alike.
        """
        steps = np.diff(np.eye(len(self.knots)), axis=0)
        return steps.T @ steps + np.eye(len(self.knots)) / len(self.knots) ** 2


def between(knots: np.ndarray, values: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The knot to the left of each value, and how far the value is towards the next."""
    place = np.interp(values, knots, np.arange(len(knots)))
    left = np.minimum(place.astype(int), len(knots) - 2)
    return left, place - left


def starts(terms: list[Term]) -> np.ndarray:
    """Each term's first column in the design matrix, and then the number of columns."""
    return np.cumsum([0, *(term.width for term in terms)])


def index_days(days_ago: np.ndarray) -> np.ndarray:
    """Where the market's level has its knots, from the newest listing back."""
    step = max(INDEX_STEP_DAYS, np.ceil(np.ptp(days_ago) / MAX_INDEX_POINTS))
    return np.arange(days_ago.min(), days_ago.max() + step, step)


def choose_terms(cars: PriceFeatures) -> list[Term]:
    """The terms that these cars can inform."""
    labels = [name for name in cars.labels if name not in ("make", "model", "trim", "location")]
    measures = [name for name in cars.numbers if name not in (*WEAR, *DERIVED)]
    kinds = ("fuel", "gearbox", "body", "drive", "words")
    versions = [[name] for name in ("trim", *kinds, *measures)]
    versions += [["engine_cc", "gearbox", name] for name in ("fuel", *measures) if name != "engine_cc"]
    wanted = [
        _constant(cars, [], 1.0),
        _constant(cars, ["make"], 0.2),
        _constant(cars, ["model"], 0.2),
        *(_expected_line(cars, name) for name in SLOPES),
        # The market as a whole.
        _line(cars, [], "days_ago", 0.1, straight=True),
        _line(cars, [], "days_ago", 0.005),
        _line(cars, [], "found_in_place", 0.04),
        _line(cars, [], "odd_mileage", 0.1),
        *(_line(cars, [], name, 0.05) for name in ("age", "mileage", "classic_age")),
        *(_line(cars, [], name, 0.05) for name in (*measures, *USUAL_ENGINE)),
        *(_line(cars, [], name, 0.01) for name in DAMAGE if name != "heavy_damage"),
        *(_constant(cars, [name], 0.04) for name in labels),
        *(_constant(cars, [name], 0.02) for name in ("words", "equipment", "flags")),
        _held(_constant(cars, ["location"], TOWN_EFFECT)),
        # Kinds of car lose value at their own pace.
        *(_line(cars, [name], "age", 0.07, straight=True) for name in ("make", "model", *labels)),
        *(
            _line(cars, [name], "mileage", 0.07, straight=True)
            for name in ("make", "model", "fuel", "gearbox")
        ),
        *(_line(cars, [group], name, 0.05, straight=True) for group in ("make", "fuel") for name in ENGINE),
        *(_line(cars, [name], "age", 0.02) for name in ("make", "fuel")),
        _line(cars, ["make"], "classic_age", 0.2, straight=True),
        *(_constant(cars, ["make", name], 0.02) for name in kinds),
        # Each model's generations, engines and versions.
        _line(cars, ["model"], "age", 0.03),
        _line(cars, ["model"], "mileage", 0.015),
        *(_line(cars, [name], "use", 0.015) for name in ("model", "fuel")),
        _line(cars, ["model", "engine_cc"], "age", 0.015),
        *(_line(cars, ["model"], name, 0.08, straight=True) for name in ("classic_age", *measures)),
        *(_constant(cars, ["model", *version], 0.025) for version in versions),
        _constant(cars, ["model", "badge"], 0.08, at_least=1),
        # An RS3 may cost twice what an A3 does, and one or two adverts must be enough to show it.
        _held(_constant(cars, ["model", "sporting"], 0.2, at_least=1)),
    ]
    return [term for term in wanted if term is not None]


def _held(term: Term | None) -> Term | None:
    return term and replace(term, is_held=True)


def _expected_line(cars: PriceFeatures, along: str) -> Term | None:
    """The market's straight line along a number whose usual slope is known."""
    if (term := _line(cars, [], along, 0, straight=True)) is None:
        return None
    if along in ENGINE:
        # Against the family's own, since its level already holds the engine that is usual for it.
        term = replace(term, knots=np.array([-1.0, 1.0]), origin=f"usual_{along}")
    is_second = along in SECOND_TO and cars.stated(SECOND_TO[along]).mean() > 0.5
    slope = SLOPES[along]
    return replace(
        term, prior=float(slope.spread * np.ptp(term.knots)), slope=0.0 if is_second else slope.mean
    )


def _constant(cars: PriceFeatures, by: list[str], prior: float, at_least: int = 2) -> Term | None:
    labels = memberships(cars, by)[1]
    at_least = 1 if by in ([], ["make"], ["model"]) else at_least
    groups = frequent(labels, at_least, MAX_GROUPS if "model" in by else MAX_SHARED_GROUPS)
    return Term(by, "", _NO_KNOTS, groups, prior) if len(groups) else None


def _line(
    cars: PriceFeatures, by: list[str], along: str, prior: float, straight: bool = False
) -> Term | None:
    values = cars.numbers[along]
    stated = ~np.isnan(values)
    groups = frequent(
        memberships(cars, by)[1][stated],
        (MIN_CARS_FOR_SLOPE if straight else MIN_CARS_FOR_CURVE) if by else 1,
        MAX_GROUPS,
    )
    if not len(groups) or (np.ptp(values[stated]) == 0 and (by or along not in SLOPES or along not in GRIDS)):
        return None
    if along in GRIDS:
        knots = GRIDS[along]
    elif along == "days_ago":
        knots = index_days(values)
    elif along == "found_in_place":
        knots = np.array([-1.0, 1.0])
    else:
        knots = np.unique(np.quantile(values[stated], [0.002, 0.02, *np.arange(0.1, 1, 0.1), 0.98, 0.998]))
    if len(knots) < 2:
        return None
    return Term(by, along, knots[[0, -1]] if straight else knots, groups, prior)


def memberships(cars: PriceFeatures, by: list[str]) -> tuple[np.ndarray, np.ndarray]:
    """The row and the combined label of each car, or of each entry in its bag."""
    *first, last = by or [_ALL_CARS]
    if last in BAGS:
        rows, labels = unpack(cars.bags[last])
    else:
        rows, labels = np.arange(len(cars)), labels_of(cars, last)
    return rows, combine(*(labels_of(cars, name)[rows] for name in first), labels)


def labels_of(cars: PriceFeatures, name: str) -> np.ndarray:
    """Return the cars' labels for a fact. For a number, each distinct value is a label."""
    if name == _ALL_CARS:
        return np.full(len(cars), UNSTATED + 1)
    if name in cars.numbers:
        values = cars.numbers[name].astype(np.float32)
        return np.where(np.isnan(values), UNSTATED, values.view(np.uint32).astype(np.uint64) + 1)
    return cars.labels[name]
