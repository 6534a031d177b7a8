"""The section on groups and axes."""

from forecourt.analysis import structure
from forecourt.analysis.report import charts
from forecourt.analysis.report.exhibit import Exhibit, Topics
from forecourt.analysis.report.words import basis, heading, listed
from forecourt.analysis.study import SAMPLE_CARS, Study
from forecourt.analysis.support import some


def _clusters(study: Study) -> Exhibit:
    cars = some(study.cars, SAMPLE_CARS)
    scores = structure.standard_scores(cars)
    table = structure.silhouettes(scores)
    count, best, floor = table.loc[table["silhouette"].idxmax()]
    if best < structure.WEAK_SILHOUETTE or best - floor < structure.MIN_LEAD:
        finding = "show no natural groups"
    elif best < structure.CLEAR_SILHOUETTE:
        finding = f"fall only loosely into {count:.0f} groups"
    else:
        finding = f"split well into {count:.0f} groups"
    curves = {"these cars": table, "one smooth cloud": table.assign(silhouette=table["floor"])}
    axes = ("clusters", "clusters"), ("silhouette", "silhouette")
    plot = charts.lines("Silhouette by number of clusters", curves, *axes, dots=True)
    figures = listed(map(heading, scores.columns))
    return Exhibit(
        f"KMeans on standardised {figures}, for {basis(len(cars), study)}. A silhouette under "
        f"{structure.WEAK_SILHOUETTE}, or near the floor that one smooth cloud of the same shape scores, "
        "means no structure. The profiles are medians, for the best number of clusters.",
        {"Silhouettes": table, "Cluster profiles": structure.cluster_profiles(cars, scores, int(count))},
        [plot.update_yaxes(rangemode="tozero").update_layout(height=260)],
        f"By their figures the cars {finding}: the best silhouette is {best:.2f}, where one smooth cloud "
        f"would score {floor:.2f}.",
    )


def _axes(study: Study) -> Exhibit:
    table = structure.loadings(structure.standard_scores(some(study.cars, SAMPLE_CARS)))
    grid = table.set_index("component").drop(columns="variance_pct").rename(columns=heading)
    return Exhibit(
        f"These principal components hold {table['variance_pct'].sum():.0f}% of the variance of the same "
        "figures. Figures with large weights of one sign rise together.",
        {"PCA loadings": table},
        [charts.heatmap("PCA loadings", grid, -1)],
    )


TOPICS: Topics = {"Clusters": _clusters, "Principal components": _axes}
