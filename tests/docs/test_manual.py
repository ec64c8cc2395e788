"""The manual cannot drift from the code: its links lead somewhere and its snippets work."""

import re
import shlex
from pathlib import Path

import click
import pytest

from covey import settings
from covey.cli.app import app
from covey.model.memory import ID_PATTERN
from covey.settings import AgentRules, LanguageModel, Settings
from tests.support.sandbox import run_covey

ROOT = Path(__file__).parents[2]
PAGES = [ROOT / "README.md", ROOT / "CONTRIBUTING.md", *sorted((ROOT / "docs").glob("*.md"))]
each_page = pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)


def snippets(page, language):
    blocks = re.findall(r"(?ms)^```(\w*)\n(.*?)^```", page.read_text(encoding="utf-8"))
    return [block for name, block in blocks if name == language]


def commands(block):
    for line in block.replace("\\\n", " ").splitlines():
        if line.startswith("covey "):
            yield shlex.split(re.split(r" [>|&]", line)[0], comments=True)[1:]


def anchors(page):
    headings = re.findall(r"(?m)^#+ (.*)", page.read_text(encoding="utf-8"))
    return {re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-") for heading in headings}


@each_page
def test_links_lead_somewhere(page):
    prose = re.sub(r"(?s)```.*?```|`[^`\n]*`", "", page.read_text(encoding="utf-8"))
    for path, anchor in re.findall(r"\]\((?!https?:)([^)#]*)#?([^)]*)\)", prose):
        target = page.parent / path if path else page
        assert target.exists(), path
        assert not anchor or anchor in anchors(target), f"{path}#{anchor}"


@each_page
def test_every_command_shown_is_accepted(page):
    for block in snippets(page, "sh"):
        for words in commands(block):
            command, context = app, click.Context(app)
            while isinstance(command, click.Group):
                command = command.get_command(context, words.pop(0))
            assert command.make_context("covey", words).args == []


@each_page
def test_every_settings_file_shown_loads(page, home):
    home.mkdir()
    for block in snippets(page, "toml"):
        (home / "config.toml").write_text(block, encoding="utf-8")
        assert settings.load(home).settings != Settings()


def test_every_setting_is_documented():
    first_cells = re.findall(r"(?m)^\|(.*?)\|", (ROOT / "docs/settings.md").read_text("utf-8"))
    documented = set(re.findall(r"`(\w+)`", "".join(first_cells)))
    for table in (Settings, AgentRules, LanguageModel):
        assert set(table.__struct_fields__) - documented == set()


def test_the_readme_leads_to_every_page():
    readme = PAGES[0].read_text("utf-8")
    assert [
        page for page in PAGES[1:] if f"({page.relative_to(ROOT).as_posix()})" not in readme
    ] == []


def test_the_readme_shows_what_the_demo_prints(model, tmp_path):
    def timeless(text):
        return re.sub(rf"{ID_PATTERN}|\d{{4}}-\d\d-\d\d", "", text)

    [shown] = snippets(PAGES[0], "text")
    assert timeless(shown) in timeless(run_covey("demo", cwd=tmp_path).stdout)


def test_the_python_snippets_run_in_order(project, model):
    blocks = snippets(ROOT / "docs/python.md", "python")
    assert blocks
    exec(compile("\n".join(blocks), "python.md", "exec"), {})


def test_the_readmes_first_day_runs(project, model):
    shown = [words for block in snippets(PAGES[0], "sh") for words in commands(block)]
    outputs = {words[0]: run_covey(*words, cwd=project) for words in shown}
    assert {
        name: done.stdout + done.stderr for name, done in outputs.items() if done.returncode
    } == {}
    assert "TZ=UTC" in outputs["pack"].stdout
