import pandas as pd

from forecourt.listings.record import COLUMNS


def stated(reading):
    """What a list of cars to value states, as a frame that has every listing column."""
    cars = pd.DataFrame([car.stated for car in reading.cars])
    return cars.reindex(columns=list(dict.fromkeys([*COLUMNS, *cars])))
