"""Finds the models that are only the label of a broken search: one for '5' that gave cars of any series."""

import numpy as np
import pandas as pd

from forecourt.listings.arrays import distinct_rows
from forecourt.listings.names import name_key
from forecourt.listings.titles import name_after_make

BROKEN_LABELS = "The model is left unknown where a search's label contradicts its titles."
# A model is such a label when this share of its titles name one of the file's other models.
_MISLABELLED_SHARE = 0.15


def without_broken_labels(cars: pd.DataFrame, files: np.ndarray) -> pd.DataFrame | None:
    """The cars with such models unknown, and with the title's words as the trim. None if there are none.

    Each file is judged by itself, so the result does not depend on what is imported with it. The title's
    model does not take the label's place: a file would then seem to cover a model that only such a search
    showed.
    """
    codes, firsts = distinct_rows(cars["make"], cars["model"], cars["title"])
    distinct = cars[["make", "model", "title"]].take(firsts).fillna("").to_numpy().tolist()
    names = [
        name_after_make(title, make) if make and model and title else "" for make, model, title in distinct
    ]
    # A label is a make and a model. As keys, the title agrees with it if the one starts with the other.
    labels = [f"{name_key(make)}/{name_key(model)}" for make, model, _ in distinct]
    titled = [
        f"{name_key(make)}/{name_key(name)}" for (make, _, _), name in zip(distinct, names, strict=True)
    ]
    agrees = np.array(list(map(str.startswith, titled, labels)), bool)
    is_doubted = np.array(list(map(bool, names)), bool) & ~agrees
    if not is_doubted.any():
        return None

    label_codes, distinct_labels = pd.factorize(np.array(labels, object))
    numbers = {label: number for number, label in enumerate(distinct_labels) if not label.endswith("/")}
    # One number for each file and label.
    in_file = files * len(distinct_labels)
    own = in_file + label_codes[codes]
    rows = np.flatnonzero(is_doubted[codes])
    named_labels = {
        code: [numbers[start] for end in range(len(text) + 1) if (start := text[:end]) in numbers]
        for code, text in enumerate(titled)
        if is_doubted[code]
    }
    named = pd.Series([named_labels[code] for code in codes[rows].tolist()], rows).explode().dropna()
    is_confirmed = np.isin(in_file[named.index] + named.to_numpy(int), own[agrees[codes]])
    strays = pd.Series(own[np.unique(named.index[is_confirmed])]).value_counts()
    broken = strays.index[strays >= _MISLABELLED_SHARE * pd.Series(own).value_counts()[strays.index]]
    is_wrong = is_doubted[codes] & np.isin(own, broken)
    if not is_wrong.any():
        return None
    from_title = pd.Series(pd.array(names, cars["trim"].dtype).take(codes), cars.index)
    trim = cars["trim"].mask(is_wrong & cars["trim"].isna(), from_title)
    return cars.assign(model=cars["model"].mask(is_wrong), trim=trim)
