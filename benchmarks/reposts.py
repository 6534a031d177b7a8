"""How well re-posts are linked: on made-up markets with fleet twins, and how many on real panels.

uv run python -m benchmarks.reposts [PANEL_FOLDER]...
"""

import sys
from pathlib import Path

import pandas as pd

from forecourt.simulation.market import Scenario, SimulatedMarket, simulate
from tests.history.in_memory import derive_history

SEEDS = range(100, 105)


def link_quality(market: SimulatedMarket) -> dict[str, float]:
    listings = derive_history(market.snapshots()).listings.set_index("id")
    true_car = market.truth.adverts["car"].reindex(listings.index)
    first_advert = listings["car"].str.rpartition(":")[2]
    is_linked = first_advert != listings.index
    right = (true_car[is_linked].to_numpy() == true_car[first_advert[is_linked]].to_numpy()).sum()
    reposts = true_car.duplicated().sum()
    return {
        "reposts": reposts,
        "links": is_linked.sum(),
        "precision": right / is_linked.sum(),
        "recall": right / reposts,
    }


def links_in_panel(folder: Path) -> str:
    from forecourt.sources.files.options import ImportOptions
    from forecourt.sources.files.snapshots import read_import

    options = ImportOptions(currency="EUR", unit="km", today=pd.Timestamp.today().date())
    listings = derive_history(read_import([folder], options).snapshots).listings
    return (
        f"{folder.name}: {(listings['car'] != listings['key']).sum()} re-posts among {len(listings)} listings"
    )


def main(panels: list[str]) -> None:
    scenarios = [
        Scenario(seed=seed, stock=2_000, days=90, repost_share=0.15, fleet_share=0.2, missed_share=0.02)
        for seed in SEEDS
    ]
    print("Made-up markets, a fifth of their cars in fleets of twins:")
    print(pd.DataFrame([link_quality(simulate(scenario)) for scenario in scenarios], index=SEEDS).round(3))
    for panel in panels:
        print(links_in_panel(Path(panel)))


if __name__ == "__main__":
    main(sys.argv[1:])
