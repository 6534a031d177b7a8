"""Evidently's report on the same two samples, for people to look at. It decides nothing."""

import numpy as np
import pandas as pd

from forecourt.drift.distributions import CATEGORICAL, NUMERIC
from forecourt.drift.measure import SMALLEST_SAMPLE
from forecourt.errors import ForecourtError

# Keeps the page small. The daily figures use every listing.
LARGEST_SAMPLE = 20_000


def evidently_report(reference: pd.DataFrame, current: pd.DataFrame) -> str:
    """A self-contained HTML page, from two results of `distributions.profile`."""
    # It takes several seconds to import.
    from evidently import DataDefinition, Dataset, Report
    from evidently.presets import DataDriftPreset

    samples = [_for_evidently(frame) for frame in (current, reference)]
    # Evidently raises on an empty column.
    filled = [name for name in samples[0] if min(s[name].count() for s in samples) >= SMALLEST_SAMPLE]
    if not filled:
        raise ForecourtError(f"A drift report needs at least {SMALLEST_SAMPLE} live listings: collect more.")
    categorical = [name for name in filled if name in CATEGORICAL]
    definition = DataDefinition(
        numerical_columns=[name for name in filled if name not in categorical],
        categorical_columns=categorical,
    )
    datasets = [Dataset.from_pandas(sample[filled], data_definition=definition) for sample in samples]
    # By default its headline says "no drift" until half the columns have moved.
    preset = DataDriftPreset(method="psi", drift_share=1 / len(filled))
    return Report([preset]).run(*datasets).get_html_str(as_iframe=False)


def _for_evidently(profile: pd.DataFrame) -> pd.DataFrame:
    usable = profile.loc[profile["usable"], [*NUMERIC, *CATEGORICAL]]
    usable = usable.sample(min(len(usable), LARGEST_SAMPLE), random_state=0)
    # Its bins are of equal width, so one extreme price would hide any shift in the rest.
    usable.insert(0, "log_price", np.log(usable.pop("price")))
    for name in CATEGORICAL:
        # The values are written into a script in the page.
        usable[name] = usable[name].str.replace(r"[<>&\"'\\]", " ", regex=True).astype(object)
    return usable.reset_index(drop=True)
