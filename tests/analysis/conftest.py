import pytest

from forecourt.analysis.study import Study
from forecourt.simulation.market import CURRENCY, UNIT, Scenario, simulate
from tests.history.in_memory import derive_history


@pytest.fixture(scope="session")
def market():
    return simulate(Scenario(stock=900, days=42, shock_day=21, shock_size=0.1))


@pytest.fixture(scope="session")
def study_of():
    def make(snapshots):
        snapshots = list(snapshots)
        sightings = sum(len(snapshot.listings) for snapshot in snapshots)
        history = derive_history(snapshots)
        return Study(history, name="toy", currency=CURRENCY, unit=UNIT, sightings=sightings, made_up=True)

    return make


@pytest.fixture(scope="session")
def study(market, study_of):
    """Six weeks of a made-up market whose prices jump by a tenth halfway."""
    return study_of(market.snapshots())
