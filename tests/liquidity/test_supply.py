import pandas as pd
import pytest

from forecourt.listings.names import model_keys
from tests.made_up import resolve


def test_the_context_gives_a_cars_days_supply_however_it_is_spelt(patchy):
    typed = pd.DataFrame({"make": ["FABULA", "Fabula"], "model": ["meadow", "Unheard"]})
    meadow, unheard = map(patchy.context.days_supply, model_keys(resolve(typed)))
    assert meadow == pytest.approx(25, rel=0.15)
    assert pd.isna(unheard)
