"""How far from the truth one car's estimate is likely to be: its mean absolute error in log price."""

from dataclasses import dataclass

import numpy as np

from forecourt.listings.arrays import Columns
from forecourt.pricing.features import PriceFeatures
from forecourt.pricing.priors import ERROR_AGE, ERROR_SLOPES, USUAL_ERROR
from forecourt.pricing.slips import SLIPS
from forecourt.pricing.trees import Trees, trust

# Floors for the predicted error. Training errors cannot show how wrong an estimate may be for a make, model,
# year or mileage that training never saw.
LEAST_SCALE = {"unknown make": 0.45, "unknown model": 0.22, "outside": 0.22, "odd mileage": 0.35, "any": 0.01}
# One wild price must not widen the range of every car like it.
ERROR_CAP_QUANTILE = 0.99
MAX_CARS = 60_000
NEWTON_STEPS = 8


@dataclass(frozen=True)
class Uncertainty:
    """A regression of the error's log size, which starts from the priors, and trees for what it leaves."""

    typical: float
    trees: Trees
    # For each of ERROR_SLOPES.
    slopes: np.ndarray
    tree_share: float

    @classmethod
    def fit(cls, predictors: Columns, errors: np.ndarray, cars: int) -> "Uncertainty":
        """Fit to out-of-fold errors. `cars` is the number of real cars, since some rows are masked copies."""
        sizes = np.abs(errors)
        freak = largest_believed(cars) * max(np.median(sizes), USUAL_ERROR)
        sizes = np.clip(sizes, 1e-4, max(min(np.quantile(sizes, ERROR_CAP_QUANTILE), freak), 1e-4))
        causes, (means, spreads) = error_causes(predictors), np.transpose(list(ERROR_SLOPES.values()))
        slopes, weight = means.copy(), cars / len(sizes)
        curvature = weight * causes.T @ causes + np.diag(spreads**-2)
        for _ in range(NEWTON_STEPS):
            excess = np.minimum(sizes / (USUAL_ERROR * np.exp(causes @ slopes)) - 1, 10)
            step = np.linalg.solve(curvature, weight * causes.T @ excess - (slopes - means) / spreads**2)
            slopes += step / max(np.abs(step).max(), 1)
        some = slice(None, None, 1 + len(sizes) // MAX_CARS)
        settings = {
            "objective": "gamma",
            "num_iterations": int(np.clip(len(sizes) ** 0.5, 20, 100)),
            "learning_rate": 0.14,
            "num_leaves": int(np.clip(len(sizes) ** 0.5 / 10, 4, 16)),
            "min_data_in_leaf": 30,
            "lambda_l2": 20,
            "extra_trees": True,
            "max_bin": 31,
        }
        left = sizes / (USUAL_ERROR * np.exp(causes @ slopes))
        sample = {name: values[some] for name, values in predictors.items()}
        # Few errors leave their own size in doubt, which widens the range further.
        typical = float(USUAL_ERROR * np.exp(1 / curvature[0, 0]))
        return cls(typical, Trees.fit(sample, left[some], settings), slopes, trust(cars))

    def scale(self, predictors: Columns) -> np.ndarray:
        scale = self.trees.predict(predictors) ** self.tree_share
        scale = scale * self.typical * np.exp(error_causes(predictors) @ self.slopes)
        is_unknown = predictors["model_cars"] == 0
        least = np.where(is_unknown, LEAST_SCALE["unknown model"], LEAST_SCALE["any"])
        least[predictors["outside"] > 0.5] = LEAST_SCALE["outside"]
        least[predictors["odd_mileage"] > 0] = LEAST_SCALE["odd mileage"]
        least[is_unknown & (predictors["make_cars"] == 0)] = LEAST_SCALE["unknown make"]
        return np.maximum(scale, least)


def largest_believed(cars: int) -> float:
    """Return the cap on an error, in typical errors: 3.5 among 10 cars, and 12.5 among 100.

    Among ten cars, one wild price is more likely a freak than a tenth of the market.
    """
    return 2.5 + cars / 10


def error_causes(predictors: Columns) -> np.ndarray:
    causes = {
        "level": np.ones(len(predictors["age"])),
        "decades": (predictors["age"] - ERROR_AGE) / 10,
        "rare model": 1 / (1 + predictors["model_cars"]),
        "rare make": 1 / (1 + predictors["make_cars"]),
        "rare year": 1 / (1 + predictors["comparables"]),
    }
    return np.array([causes[name] for name in ERROR_SLOPES]).T


def description_predictors(cars: PriceFeatures) -> Columns:
    """What the description alone tells of a car's uncertainty."""
    stated = {f"states {name}": cars.stated(name) for name in ("trim", "fuel", "engine_cc", "equipment")}
    details = sum(cars.stated(name).astype(float) for name in (*cars.labels, *cars.numbers, *cars.bags))
    yearly = cars.numbers["mileage"] / (cars.numbers["age"] + 2)
    own = {name: cars.numbers[name] for name in ("age", "odd_mileage", *SLIPS.values())}
    return stated | own | {"details": details, "yearly_mileage": yearly}
