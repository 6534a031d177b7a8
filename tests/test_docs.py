import re
from pathlib import Path

import pytest
import typer

from forecourt_app.cli.main import app

ROOT = Path(__file__).parents[1]
PAGES = [ROOT / "README.md", *sorted(ROOT.glob("docs/**/*.md"))]
COMMANDS = typer.main.get_command(app).commands


def options_of(command):
    own = {name for parameter in command.params for name in (*parameter.opts, *parameter.secondary_opts)}
    return own.union({"--help"}, *map(options_of, getattr(command, "commands", {}).values()))


def test_every_command_is_in_the_reference():
    reference = (ROOT / "docs/commands.md").read_text()
    assert [name for name in COMMANDS if not re.search(rf"`{name}[ `]", reference)] == []


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_the_docs_name_only_commands_options_and_files_that_exist(page):
    text = page.read_text()
    for name, rest in re.findall(
        r"(?:^|`|uv run |\$ )forecourt (?:--demo )?([a-z][a-z-]*)([^`\n#]*)", text, re.M
    ):
        assert name in COMMANDS
        assert set(re.findall(r"(?<= )--[a-z-]+", rest)) <= options_of(COMMANDS[name])
    links = re.findall(r"\]\((?!https?:)([^)#]+)", text)
    assert [link for link in links if not (page.parent / link).exists()] == []


@pytest.mark.parametrize("page", [*PAGES, ROOT / "CHANGELOG.md"], ids=lambda page: page.name)
def test_every_link_to_a_heading_finds_it(page):
    def anchors(target):
        headings = re.findall(r"^#+ (.*)", target.read_text(), re.M)
        return {re.sub(r"[^\w\- ]", "", heading.lower()).replace(" ", "-") for heading in headings}

    links = re.findall(r"\]\((?!https?:)([^)#]*)#([^)]+)\)", page.read_text())
    assert [link for link in links if link[1] not in anchors(page.parent / (link[0] or page.name))] == []


def test_the_readme_links_to_every_page():
    readme = PAGES[0].read_text()
    assert [page.name for page in PAGES[1:] if str(page.relative_to(ROOT)) not in readme] == []
