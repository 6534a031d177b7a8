"""When to retrain: policies side by side on a real panel, and our triggers on made-up markets.

    uv run python -m benchmarks.retraining panel PANEL_FOLDER [POLICY]...
    uv run python -m benchmarks.retraining shocks [SEED]...

It runs the library's own history, measures, triggers and contest in memory. The selling odds play no part.
"""

import datetime as dt
import sys
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from pathlib import Path

import pandas as pd

from forecourt.drift import distributions
from forecourt.drift.decay import WINDOW_DAYS, decay_of
from forecourt.drift.promotion import contest
from forecourt.drift.triggers import Attempt, Champion, Situation, Trigger, due
from forecourt.history.ledger import Ledger
from forecourt.history.record import in_stock
from forecourt.listings.record import Unit
from forecourt.listings.snapshot import Snapshot
from forecourt.pricing.accuracy import accuracy
from forecourt.pricing.calibration import Calibration
from forecourt.pricing.model import PriceModel
from forecourt.pricing.observations import found_in_place, observations
from forecourt.pricing.rating import rate
from forecourt.pricing.recalibration import recalibrate
from forecourt.pricing.training import train
from forecourt.simulation.market import Scenario, simulate
from forecourt.sources.files.options import ImportOptions
from forecourt.sources.files.snapshots import read_import
from tests.history.in_memory import days_of, public_columns

SEEDS = range(100, 110)
STOCK, CALM_DAYS, SHOCK, CATCH_DAYS = 400, 180, 0.05, 7


@dataclass(frozen=True)
class Morning:
    today: dt.date
    listings: pd.DataFrame
    stock: pd.DataFrame
    recent: pd.DataFrame
    faulty_days: int


def mornings(snapshots: Iterable[Snapshot]) -> Iterator[Morning]:
    ledger, faulty_days = Ledger(), 0
    for day in days_of(snapshots):
        today = day.date
        ledger.held.clear()
        ledger.advance(day)
        ledger.judge_open(today)
        faulty_days = faulty_days + 1 if ledger.held else 0
        listings = public_columns(ledger.listings, "EUR")
        recent = listings[listings["first_seen"] >= pd.Timestamp(today - dt.timedelta(days=WINDOW_DAYS))]
        yield Morning(
            today, listings, distributions.profile(listings[in_stock(listings, today)]), recent, faulty_days
        )


@dataclass
class Keeper:
    """Keeps a model by one policy. Every policy re-levels its model daily."""

    policy: str
    unit: Unit = "km"
    model: PriceModel | None = None
    calibration: Calibration | None = None
    reference: pd.DataFrame | None = None
    attempts: list[Attempt] = field(default_factory=list)
    answers: list[pd.DataFrame] = field(default_factory=list)

    def live(self, morning: Morning) -> None:
        triggers = [Trigger("first", "")]
        if self.model:
            estimates = self.model.estimate(morning.recent)
            self._answer(morning, estimates)
            self.calibration = recalibrate(self.model, morning.recent, estimates, morning.today)
            triggers = self._due(morning, estimates)
        if triggers:
            self._retrain(morning, triggers)

    def _answer(self, morning: Morning, estimates: pd.DataFrame) -> None:
        """Today's new cars, by yesterday's model and level."""
        cars = observations(morning.recent)
        new = cars[(cars["car_first_seen"] == pd.Timestamp(morning.today)) & ~self.model.has_seen(cars)]
        rated = rate(self.model, self.calibration, new, estimates.loc[new.index])
        self.answers.append(rated.assign(price=new["price"], in_place=found_in_place(new) > 0))

    def _due(self, morning: Morning, estimates: pd.DataFrame) -> list[Trigger]:
        samples, age = (self.reference, morning.stock), (morning.today - self.model.trained_through).days
        if self.policy != "ours":
            moved = self.policy == "PSI only" and any(
                measure.feature == "price" and measure.value >= distributions.PSI_LIMIT
                for measure in distributions.psi(*samples)
            )
            return [Trigger(self.policy, "")] if moved or (self.policy == "weekly" and age >= 7) else []
        measures = distributions.psi(*samples) + distributions.ks(*samples) + distributions.emd(*samples)
        measures += decay_of(self.model, morning.recent, estimates, morning.today)
        return due(
            Situation(
                today=morning.today,
                champion=Champion(self.model.trained_through, self.model.cars),
                arrivals=observations(morning.listings)["first_seen"].value_counts(),
                stock=int(morning.stock["usable"].sum()),
                attempts=self.attempts,
                measures=distributions.with_shift_alarms(measures),
                faulty_days=1 if distributions.garbled(*samples) else morning.faulty_days,
            )
        )

    def _retrain(self, morning: Morning, triggers: list[Trigger]) -> None:
        self.attempts.append(Attempt(morning.today, [trigger.key for trigger in triggers]))
        if self.policy != "ours":
            self.model = train(morning.listings, morning.today, self.unit)
        elif (outcome := contest(morning.listings, morning.today, self.unit, self.model)).promoted:
            self.model = outcome.model
        else:
            return
        self.calibration, self.reference = self.model.calibration, morning.stock

    def alarm_days(self) -> list[dt.date]:
        return [a.day for a in self.attempts if any(Trigger(key, "").is_alarm for key in a.triggers)]

    def figures(self) -> dict[str, float]:
        answers = pd.concat(self.answers)
        errors = accuracy(answers["price"], answers["fair_price"], answers["low"], answers["high"])
        judged = answers[answers["doubt"].isna()]
        sure = accuracy(judged["price"], judged["fair_price"], judged["low"], judged["high"])
        errors |= {f"{name} with a verdict": sure[name] for name in ("cars", "mape", "coverage")}
        return {"retrains": len(self.attempts) - 1, "of them on alarms": len(self.alarm_days())} | errors


def compare_policies(folder: Path, policies: Sequence[str]) -> pd.DataFrame:
    keepers = [Keeper(policy) for policy in policies or ("never", "PSI only", "weekly", "ours")]
    for morning in mornings(read_import([folder], ImportOptions("EUR", "km")).snapshots):
        for keeper in keepers:
            keeper.live(morning)
    return pd.DataFrame({keeper.policy: keeper.figures() for keeper in keepers}).T


def shock_after_calm(seed: int, calm_days: int = CALM_DAYS, stock: int = STOCK) -> dict[str, float]:
    """The alarms of the calm days, and on which day of the shock the next one comes."""
    size = SHOCK if seed % 2 else -SHOCK
    scenario = Scenario(seed, stock, calm_days + CATCH_DAYS, shock_day=calm_days, shock_size=size)
    market, keeper = simulate(scenario), Keeper("ours")
    for morning in mornings(market.snapshots()):
        keeper.live(morning)
    after = [(day - market.days[calm_days]).days + 1 for day in keeper.alarm_days()]
    return {
        "shock": size,
        "calm alarms": sum(day <= 0 for day in after),
        "caught on day": min((day for day in after if day > 0), default=float("nan")),
    }


def main(what: str, *arguments: str) -> None:
    if what == "panel":
        print(compare_policies(Path(arguments[0]), arguments[1:]).round(2).to_string())
        return
    seeds = [int(seed) for seed in arguments] or list(SEEDS)
    table = pd.DataFrame([shock_after_calm(seed) for seed in seeds], index=seeds)
    print(f"Made-up markets of {STOCK} live listings: {CALM_DAYS} calm days, then a shock.\n{table}")
    print(f"Caught within {CATCH_DAYS} days: {table['caught on day'].count()} of {len(table)}.")
    print(f"Drift or decay retrains in the calm days: {table['calm alarms'].mean():.1f} on average.")


if __name__ == "__main__":
    main(*sys.argv[1:])
