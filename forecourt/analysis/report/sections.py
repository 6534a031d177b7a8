"""The report's sections, in order."""

from collections.abc import Callable

from forecourt.analysis.report.exhibit import Exhibit, Section, Topics
from forecourt.analysis.report.parts import (
    data,
    dependence,
    effects,
    errors,
    importance,
    liquidity,
    models,
    structure,
    trends,
)
from forecourt.analysis.study import Study
from forecourt.errors import ForecourtError

SECTIONS: dict[str, Topics] = {
    "Data": data.TOPICS,
    "Dependence": dependence.TOPICS,
    "Structure": structure.TOPICS,
    "Price effects": effects.TOPICS,
    "Importance": importance.TOPICS,
    "Models": models.TOPICS,
    "Errors": errors.TOPICS,
    "Time": trends.TOPICS,
    "Liquidity": liquidity.TOPICS,
}
# The findings begin with the market, and come to the methods last.
OPENING = (
    "Data",
    "Price effects",
    "Time",
    "Liquidity",
    "Models",
    "Errors",
    "Importance",
    "Dependence",
    "Structure",
)


def write_sections(study: Study, progress: Callable[[str], None]) -> list[Section]:
    sections = []
    for number, (title, topics) in enumerate(SECTIONS.items(), start=1):
        progress(f"Section {number} of {len(SECTIONS)}: {title}.")
        sections.append(
            Section(title, {heading: _exhibit(topic, study) for heading, topic in topics.items()})
        )
    return sections


def _exhibit(topic: Callable[[Study], Exhibit], study: Study) -> Exhibit:
    try:
        return topic(study)
    except ForecourtError as too_little_data:
        return Exhibit(str(too_little_data))
