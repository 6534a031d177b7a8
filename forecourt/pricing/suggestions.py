"""The makes and models that a market knows, for someone who has misspelt one."""

from difflib import SequenceMatcher

import pandas as pd

from forecourt.listings.names import model_keys, name_key

# 'Fiseta' is 0.83 like 'Fiesta', and 'Focus' 0.36.
MIN_LIKENESS = 0.6
# A model's name decides; its make breaks ties and finds a misspelt make.
MAKE_WEIGHT = 0.35


def spellings(cars: pd.DataFrame) -> dict[str, list[str]]:
    """Each make's models, commonest first, each in its commonest spelling."""
    counts = cars.groupby(["make", "model"]).size().sort_values(ascending=False, kind="stable").reset_index()
    names: dict[str, list[str]] = {}
    makes: dict[str, str] = {}
    for make, model in counts.loc[~model_keys(counts).duplicated(), ["make", "model"]].to_numpy():
        names.setdefault(makes.setdefault(name_key(make), make), []).append(model)
    return names


def suggestions(names: dict[str, list[str]], make: str | None, model: str | None, n: int = 3) -> list[str]:
    """The nearest 'Make Model' names in `PriceModel.names`: none if the car is known or nothing is near."""
    make_key, model_key = name_key(make or ""), name_key(model or "")
    scores = {}
    for known_make, models in names.items():
        make_likeness = _likeness(make_key, name_key(known_make)) if make_key else MIN_LIKENESS
        for known_model in models:
            if (make_key, model_key) == (name_key(known_make), name_key(known_model)):
                return []
            likeness = _likeness(model_key, name_key(known_model))
            # Under another make, only the very same name is worth offering.
            if likeness == 1 or min(likeness, make_likeness) >= MIN_LIKENESS:
                scores[f"{known_make} {known_model}"] = likeness + MAKE_WEIGHT * make_likeness
    return sorted(scores, key=lambda name: -scores[name])[:n]


def _likeness(typed: str, known: str) -> float:
    ratio = SequenceMatcher(None, typed, known).ratio()
    extends = bool(typed and known) and (typed.startswith(known) or known.startswith(typed))
    return max(ratio, MIN_LIKENESS) if extends else ratio
