"""Finds model names that a scraper copied from a search which returned the wrong cars.

A search for the BMW '5' may return cars of any series, and the file then has '5' as the model of them all.
Their titles give the mistake away.
"""

import numpy as np
import pandas as pd

from forecourt.listings.arrays import distinct_rows
from forecourt.listings.names import name_key
from forecourt.listings.titles import name_after_make

BROKEN_LABELS = "The model is left unknown where a search's label contradicts its titles."
# A label is broken when this share of its rows have a title that names another of the file's models.
_MISLABELLED_SHARE = 0.15


def without_broken_labels(cars: pd.DataFrame, files: np.ndarray) -> pd.DataFrame | None:
    """Blank the model where a title contradicts a broken label, or return None if none does.

    The name in the title is kept as the trim. It does not become the model, because the file would then seem
    to cover a model that it shows only by accident. Each file is judged by itself, so the result does not
    depend on what is imported with it.
    """
    codes, firsts = distinct_rows(cars["make"], cars["model"], cars["title"])
    distinct = cars[["make", "model", "title"]].take(firsts).fillna("").to_numpy().tolist()
    names = [
        name_after_make(title, make) if make and model and title else "" for make, model, title in distinct
    ]
    # A title agrees with its label if its key starts with the label's: 'bmw/530d' agrees with 'bmw/5'.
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
    # The other model counts only if the same file has it as a label, with a title that agrees.
    is_confirmed = np.isin(in_file[named.index] + named.to_numpy(int), own[agrees[codes]])
    strays = pd.Series(own[np.unique(named.index[is_confirmed])]).value_counts()
    broken = strays.index[strays >= _MISLABELLED_SHARE * pd.Series(own).value_counts()[strays.index]]
    is_wrong = is_doubted[codes] & np.isin(own, broken)
    if not is_wrong.any():
        return None
    from_title = pd.Series(pd.array(names, cars["trim"].dtype).take(codes), cars.index)
    trim = cars["trim"].mask(is_wrong & cars["trim"].isna(), from_title)
    return cars.assign(model=cars["model"].mask(is_wrong), trim=trim)
