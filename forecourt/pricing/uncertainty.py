"""How far from the truth one car's estimate is likely to be: its mean absolute error in log price."""

from dataclasses import dataclass

import numpy as np

from forecourt.pricing.features import Features
from forecourt.pricing.trees import Columns, Trees

# No error in training shows how wrong a make, model or mileage that was never seen can be.
LEAST_SCALE = {"unknown make": 0.45, "unknown model": 0.22, "odd mileage": 0.35, "any": 0.01}
# Nor how wrong it is to carry a model's prices past its oldest, newest or most driven car.
ERROR_PER_STEP_BEYOND = 0.05
MAX_STEPS_BEYOND = 10
# A small market's own errors are mixed with this many of a usual size.
USUAL_ERROR = 0.15
USUAL_ERROR_CARS = 4
# One wild price must not widen the range of every car like it.
ERROR_CAP_QUANTILE = 0.99
MAX_CARS = 60_000


@dataclass(frozen=True)
class Uncertainty:
    typical: float
    trees: Trees | None

    @classmethod
    def fit(cls, predictors: Columns, errors: np.ndarray, with_trees: bool) -> "Uncertainty":
        sizes = np.abs(errors)
        typical = float((sizes.sum() + USUAL_ERROR_CARS * USUAL_ERROR) / (len(sizes) + USUAL_ERROR_CARS))
        if not with_trees:
            return cls(typical, None)
        sizes = np.clip(sizes, 1e-4, max(np.quantile(sizes, ERROR_CAP_QUANTILE), 1e-4))
        some = slice(None, None, 1 + len(sizes) // MAX_CARS)
        settings = {
            "objective": "gamma",
            "num_iterations": int(np.clip(2 * len(sizes) ** 0.5, 40, 200)),
            "learning_rate": 0.07,
            "num_leaves": int(np.clip(len(sizes) ** 0.5 / 10, 4, 16)),
            "min_data_in_leaf": 30,
            "lambda_l2": 20,
            "extra_trees": True,
            "max_bin": 31,
        }
        sample = {name: values[some] for name, values in predictors.items()}
        return cls(typical, Trees.fit(sample, sizes[some], settings))

    def scale(self, predictors: Columns) -> np.ndarray:
        if self.trees is None:
            scale = self.typical * np.sqrt(1 + 1 / (1 + predictors["comparables"]))
        else:
            scale = self.trees.predict(predictors)
        cases = [predictors["make_cars"] == 0, predictors["odd_mileage"] > 0, predictors["model_cars"] == 0]
        least = [LEAST_SCALE[case] for case in ("unknown make", "odd mileage", "unknown model")]
        beyond = ERROR_PER_STEP_BEYOND * np.minimum(predictors["steps_beyond"], MAX_STEPS_BEYOND)
        return np.maximum(np.hypot(scale, beyond), np.select(cases, least, LEAST_SCALE["any"]))


def description_predictors(cars: Features) -> Columns:
    """What the description alone tells of a car's uncertainty."""
    stated = {f"states {name}": cars.stated(name) for name in ("trim", "fuel", "engine_cc", "equipment")}
    details = sum(cars.stated(name).astype(float) for name in (*cars.labels, *cars.numbers, *cars.bags))
    yearly = cars.numbers["mileage"] / (cars.numbers["age"] + 2)
    return stated | {"details": details, "yearly_mileage": yearly, "odd_mileage": cars.numbers["odd_mileage"]}
