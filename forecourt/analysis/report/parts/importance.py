"""The section on which facts matter most."""

from forecourt.analysis import importance
from forecourt.analysis.report import charts
from forecourt.analysis.report.exhibit import Exhibit, Topics
from forecourt.analysis.report.words import basis, listed
from forecourt.analysis.study import Study
from forecourt.analysis.support import percent_change

NAMED_GROUPS = 3


def _left_out(study: Study) -> Exhibit:
    table = importance.leave_one_group_out(study.inputs, study.sample)
    full = (table["mape_pct"] - table["rise_points"]).iloc[0]
    needed = [
        f"{row.group} (+{row.rise_points:.1f})"
        for row in table[table["low"] > 0].head(NAMED_GROUPS).itertuples()
    ]
    return Exhibit(
        f"A light LightGBM, with a MAPE of {full:.1f}% on "
        f"{basis(len(study.sample), study)}, is refitted without each group of facts. The rise is what the "
        "other facts cannot make up for, so facts that overlap each look small.",
        {"Leave one group out": table},
        [
            charts.intervals(
                "Error added without each group", table["group"], table, "rise_points", "points of MAPE"
            )
        ],
        f"A price model loses most, in points of mean error, without {listed(needed)}."
        if needed
        else "No one group of facts is measurably needed to price these cars.",
    )


def _shap(study: Study) -> Exhibit:
    values = importance.shap_values(study.inputs, study.sample)
    table = importance.shap_importance(values)
    plot = charts.spreads(
        "What each group does to a car's price: quartiles, and 5th to 95th percentile",
        values[table["group"]].apply(percent_change),
        "against the average car, %",
    )
    return Exhibit(
        f"The same model's SHAP values on the log price, for {len(values):,} cars. They show what it uses, "
        "whether or not another fact could stand in.",
        {"SHAP importance": table},
        [plot],
    )


TOPICS: Topics = {"Leaving each group out": _left_out, "SHAP": _shap}
