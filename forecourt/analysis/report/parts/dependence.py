"""The section on how fields depend on each other."""

from forecourt.analysis import dependence
from forecourt.analysis.importance import brand_ablation
from forecourt.analysis.report import charts
from forecourt.analysis.report.exhibit import Exhibit, Topics
from forecourt.analysis.report.words import basis, heading, is_clear
from forecourt.analysis.study import SAMPLE_CARS, Study
from forecourt.analysis.support import some


def _associations(study: Study) -> Exhibit:
    cars = some(study.cars, SAMPLE_CARS)
    table = dependence.associations(cars)
    pairs = table.set_index(["given", "field"])
    above = {
        "Theil's U above its floor": pairs["theils_u"] - pairs["u_floor"],
        "Cramér's V above its floor": pairs["cramers_v"] - pairs["v_floor"],
    }
    return Exhibit(
        "Theil's U is the share of the uncertainty about a field that goes once another is given. Cramér's V "
        "is the strength of the link either way. Fields with many values score high by chance, so each has "
        f"a floor: its mean over {dependence.SHUFFLES} shuffles. On {basis(len(cars), study)}.",
        {"Associations": table},
        [charts.heatmap(title, values.unstack(), 0, "field", "given") for title, values in above.items()],
    )


def _correlations(study: Study) -> Exhibit:
    table = dependence.correlations(study.cars)
    half = table.pivot(index="first", columns="second", values="spearman")
    grid = half.combine_first(half.T).sort_index().sort_index(axis=1).rename(index=heading, columns=heading)
    return Exhibit(
        "Spearman's correlation is of ranks, so a few extreme cars do not sway it.",
        {"Correlations": table},
        [charts.heatmap("Spearman's correlation", grid, -1)],
    )


def _brand(study: Study) -> Exhibit:
    table = brand_ablation(study.inputs, study.sample)
    full, unbranded, make_only, _ = (row for _, row in table.iterrows())
    gain = f"{unbranded['rise_points']:.2f} points of error" if unbranded["low"] > 0 else "nothing measurable"
    finding = (
        f"A light price model that knows the car's model gains {gain} from its make. Given only the make, "
        f"its mean error goes from {full['mape_pct']:.1f}% to "
        f"{make_only['mape_pct']:.1f}%{'' if is_clear(make_only) else ', which could be chance'}."
    )
    return Exhibit(
        "A light LightGBM is given each set of names, and all else but titles. The model implies the make, "
        "so the make can only help where a model is too rare to learn. MAPE is the mean absolute error as "
        f"a percentage of the asking price, out of fold, on {basis(len(study.sample), study)}.",
        {"Brand ablation": table},
        finding=finding,
    )


TOPICS: Topics = {"Fields with words": _associations, "Figures": _correlations, "What the make adds": _brand}
