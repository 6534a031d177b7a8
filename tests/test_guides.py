"""The guides' commands and code run, on the same kind of made-up market as the demo's."""

import re
import shlex
from pathlib import Path

import matplotlib
import pytest

GUIDES = Path(__file__).parents[1] / "docs/guides"

pytestmark = pytest.mark.usefixtures("trained_market")


def blocks(guide, kind):
    return re.findall(rf"```{kind}\n(.*?)```", (GUIDES / guide).read_text(), re.S)


@pytest.mark.parametrize("guide", ["buying-a-car.md", "a-dealers-morning.md", "running-it-daily.md"])
def test_each_command_runs_and_its_output_begins_as_shown(guide, cli, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    for sheet in blocks(guide, "csv"):
        Path("stock.csv").write_text(sheet)
    examples = blocks(guide, "console")
    assert len(examples) > 3
    for example in examples:
        command, shown, *_ = example.splitlines()
        outcome = cli(*shlex.split(command.removeprefix("$ forecourt --demo ")))
        first_word = re.search("[A-Za-z_]{4,}", shown)[0]
        assert first_word in outcome.out + outcome.err, command


def test_the_notebook_runs(capsys):
    matplotlib.use("agg")
    names = {}
    exec("\n".join(blocks("a-notebook.md", "python")), names)
    assert names["valued"]["fair_price"].notna().all()
    cheap, dear = (
        float(days) for days in re.findall(r"^(?:False|True) (\S+)", capsys.readouterr().out, re.M)
    )
    assert cheap < dear
