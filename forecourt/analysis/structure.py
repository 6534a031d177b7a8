"""Whether the market falls into natural groups, and along which axes its cars differ."""

import numpy as np
import pandas as pd
from sklearn.cluster import KMeans
from sklearn.decomposition import PCA
from sklearn.metrics import silhouette_score

from forecourt.analysis.cars import MEASURES
from forecourt.analysis.support import require, varying

CLUSTER_COUNTS = range(2, 9)
# A silhouette compares every car with every other.
SILHOUETTE_CARS = 2_000
# Kaufman and Rousseeuw's lines: no structure below the first, a weak one below the second.
WEAK_SILHOUETTE, CLEAR_SILHOUETTE = 0.25, 0.5
# KMeans cuts even one long cloud into pieces that score well. Groups must beat such a cloud by this much.
MIN_LEAD = 0.15
COMPONENTS = 3
# So that a few freak values do not get a cluster to themselves.
WIDEST_Z = 4
# Filling in more than half of a figure would make a cluster of the cars that leave it out.
MIN_STATED = 0.5


def standard_scores(cars: pd.DataFrame) -> pd.DataFrame:
    """The figures that describe a car, as z-scores. The price is not among them."""
    figures = varying(cars[list(MEASURES)])
    figures = figures.loc[:, figures.notna().mean() >= MIN_STATED]
    figures = figures.fillna(figures.median())
    require(
        figures.shape[1] > 1 and len(figures.drop_duplicates()) > 2 * max(CLUSTER_COUNTS),
        "Too few cars differ in two or more figures for groups or axes to be sought.",
    )
    return ((figures - figures.mean()) / figures.std()).clip(-WIDEST_Z, WIDEST_Z)


def silhouettes(scores: pd.DataFrame) -> pd.DataFrame:
    """Return the silhouette for each number of clusters.

    Its `floor` is the silhouette of a single normal cloud with the same covariance.
    """
    cloud = np.random.default_rng(0).multivariate_normal(scores.mean(), scores.cov(), SILHOUETTE_CARS)
    rows = [
        (count, _silhouette(scores, count), _silhouette(pd.DataFrame(cloud), count))
        for count in CLUSTER_COUNTS
    ]
    return pd.DataFrame(rows, columns=["clusters", "silhouette", "floor"])


def clusters(scores: pd.DataFrame, count: int) -> pd.Series:
    return pd.Series(KMeans(count, n_init=3, random_state=0).fit_predict(scores) + 1, scores.index)


def cluster_profiles(cars: pd.DataFrame, scores: pd.DataFrame, count: int) -> pd.DataFrame:
    """Each cluster's size, commonest model and medians."""
    groups = cars.groupby(clusters(scores, count).rename("cluster"))
    sizes = groups["name"].agg(cars="size", commonest_model=lambda names: names.mode().iloc[0])
    return sizes.join(groups[["price", *scores.columns]].median()).reset_index()


def loadings(scores: pd.DataFrame) -> pd.DataFrame:
    """For each leading component, its share of the variance and each figure's weight."""
    pca = PCA(min(COMPONENTS, scores.shape[1])).fit(scores)
    names = [f"PC{number}" for number in np.arange(pca.n_components_) + 1]
    shares = pd.DataFrame({"component": names, "variance_pct": 100 * pca.explained_variance_ratio_})
    return shares.join(pd.DataFrame(pca.components_, columns=scores.columns))


def _silhouette(scores: pd.DataFrame, count: int) -> float:
    return silhouette_score(scores, clusters(scores, count), sample_size=SILHOUETTE_CARS, random_state=0)
