"""The small pieces of arithmetic, each against an independent answer."""

import numpy as np
import pandas as pd
import pytest
from scipy import sparse

from forecourt.pricing.accuracy import accuracy
from forecourt.pricing.embedding import equipment_scores, fit_equipment
from forecourt.pricing.ridge import BlockCholesky
from forecourt.pricing.segment import segment


def test_accuracy_matches_a_worked_example():
    figures = accuracy([100, 200, np.nan], [110, 160, 50], [100, 100, 1], [120, 180, 99])
    score = (np.log(1.2) + np.log(1.8) + 20 * np.log(200 / 180)) / 2
    expected = {"cars": 2, "mape": 15, "median_ape": 15, "median_bias": -5, "coverage": 50}
    assert figures == pytest.approx(expected | {"interval_score": 100 * score}, abs=0.001)


def test_block_elimination_agrees_with_a_dense_solve():
    random = np.random.default_rng(0)
    owners, owner_of_row = random.integers(-1, 12, 400), random.integers(0, 12, 900)
    matrix = random.normal(size=(900, 400)) * ((owners < 0) | (owners == owner_of_row[:, None]))
    system, right = matrix.T @ matrix + np.eye(400), random.normal(size=(400, 3))
    solution = BlockCholesky(sparse.csr_array(system), owners).solve(right)
    np.testing.assert_allclose(solution, np.linalg.solve(system, right), atol=1e-9)


def test_equipment_axes_are_those_of_the_textbook_mca(trained):
    cars = trained.listings.dropna(subset="equipment")
    has = cars["equipment"].str.get_dummies("|").to_numpy()
    table = np.hstack([has, 1 - has]) / has.size
    expected = np.outer(table.sum(axis=1), table.sum(axis=0))
    left, strengths, _ = np.linalg.svd((table - expected) / np.sqrt(expected), full_matrices=False)
    first = equipment_scores(fit_equipment(cars), cars)["equipment_1"]
    np.testing.assert_allclose(first.abs(), np.abs(left[:, 0] * strengths[0]) * len(cars) ** 0.5, atol=1e-8)
    assert np.corrcoef(first, has.sum(axis=1))[0, 1] > 0.9


def test_a_market_without_equipment_has_no_axes():
    cars = pd.DataFrame({"equipment": [None] * 9})
    assert equipment_scores(fit_equipment(cars), cars).shape == (9, 0)


def test_segments_follow_what_models_cost(trained, typed):
    cars = typed(make=["Notreal", "Phantasm", "Fabula"], model=["Errand", "Regent", "Nonesuch"])
    assert segment(cars, trained.listings).fillna("").tolist() == ["budget", "premium", ""]
