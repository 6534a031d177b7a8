import pytest

from forecourt.pricing.suggestions import suggestions

NAMES = {"Ford": ["Fiesta", "Focus"], "Volkswagen": ["Golf", "Polo"]}


@pytest.mark.parametrize(
    ("make", "model", "expected"),
    [
        ("ford", "Fiseta", ["Ford Fiesta"]),
        ("Volkswagon", "golf", ["Volkswagen Golf"]),
        ("Ford", "Golf", ["Volkswagen Golf"]),
        ("Ford", "Focus ST-Line Estate", ["Ford Focus"]),
        (None, "Fiseta", ["Ford Fiesta"]),
        ("FORD", "fiesta", []),
        ("Ferrari", "Testarossa", []),
    ],
)
def test_a_misspelt_name_finds_its_model(make, model, expected):
    assert suggestions(NAMES, make, model) == expected
