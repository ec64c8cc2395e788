"""What is proposed, and for which file."""

from contextlib import closing
from pathlib import Path

import pytest

from covey.model import Caller, CoveyError, Draft
from tests.support.conversation import Machine
from tests.support.sandbox import commit

REVIEWER = ".claude/agents/review.md"
DEFINITION = "---\nname: code-reviewer\ndescription: Reviews.\n---\nReview the change.\n"
REPORT = (
    "The private helpers `_round` and `_split` in billing.py have no docstrings, which makes the "
    "rounding of invoice totals hard to follow for anyone who has to change it."
)
PNPM = "Packages are installed with pnpm"


@pytest.fixture
def machine(home, project):
    commit(project, {REVIEWER: DEFINITION})
    with closing(Machine(home, project)) as machine:
        yield machine


def review(machine, report=REPORT, correction=None):
    main = machine.conversation()
    main.ask("Review the docstrings and private helpers of the billing change.")
    main.spawn("Review the billing change.", "code-reviewer").stop(report)
    if correction:
        main.ask("That review is wrong.")
        main.stop(f"Learned:\n- rule: {correction}")
    machine.memories()


def proposed(machine):
    return [(each["path"], each["times"]) for each in machine.call("promote")["proposals"]]


def say(ask, *texts, agent=None, **fields):
    """Each in a conversation of its own."""
    return [
        ask(
            "write", {"session": f"s{n}", "agent": agent}, text=text, kind="convention", **fields
        ).id
        for n, text in enumerate(texts)
    ]


@pytest.mark.parametrize(
    "corrections",
    [
        [
            "The reviewer must not flag missing docstrings on private helpers.",
            "Private helpers don't need docstrings here.",
            "Never ask for docstrings on private helpers.",
        ],
        ["Don't flag missing docstrings on private helpers."] * 3,
    ],
    ids=["reworded", "the same words, naming no agent"],
)
def test_a_reviewer_that_the_user_keeps_correcting_gets_one_rule(machine, project, corrections):
    review(machine, correction=corrections[0])
    assert proposed(machine) == []
    for correction in corrections[1:]:
        review(machine, correction=correction)
    assert proposed(machine) == [(REVIEWER, 3)]
    [change] = machine.call("promote")["changes"]
    assert change["diff"].count("\n+- ") == 1
    machine.call("promote", agreed={REVIEWER: change["seal"]})

    review(
        machine, correction="From now on the reviewer should flag docstrings on private helpers."
    )
    for newer, _ in machine.call("review")["conflicts"][:1]:
        machine.call("settle", id=newer, verdict="approve")
    [change] = machine.call("promote")["changes"]
    machine.call("promote", agreed={REVIEWER: change["seal"]})
    [rule] = (project / REVIEWER).read_text("utf-8").split("\n- ")[1:]
    assert rule.startswith("From now on the reviewer should flag")
    assert machine.call("promote")["changes"] == []


def test_a_correction_is_offered_only_once_it_has_itself_been_said_again(ask):
    [old, _] = say(ask, PNPM, PNPM)
    new = {"text": "Packages come from Bun", "kind": "rule"}
    ask("write", {"session": "a"}, supersedes=old, **new)
    assert ask("promote").proposals == ()
    ask("write", {"session": "b"}, **new)
    assert [(each.text, each.times) for each in ask("promote").proposals] == [(new["text"], 2)]


def test_a_note_whose_code_has_changed_is_not_offered(ask, project):
    commit(project, {"bar.py": "def flush_steps():\n    return 1\n"})
    say(ask, *["Bars call flush_steps at the end"] * 2, files=["bar.py"])
    assert ask("promote").proposals
    commit(project, {"bar.py": "def finish():\n    return 2\n"})
    assert ask("promote").proposals == ()


def test_a_rule_keeps_its_reach_and_one_that_ends_is_not_offered(ask, promote, service, project):
    for session in "ab":
        service.context(Caller(folder=str(project), session=session)).write(
            [
                Draft(text=PNPM, kind="rule", reach=("*.ts", "web/**")),
                Draft(text="Nothing is deployed to staging", kind="rule", expires="3d"),
            ]
        )
    [name] = promote().written
    text = (project / name).read_text("utf-8")
    assert text.startswith('---\npaths:\n  - "*.ts"\n  - "web/**"\n---\n') and PNPM in text


@pytest.mark.parametrize(
    ("files", "chosen"),
    [
        ({".claude/AGENTS.md": "# Ours\n"}, ".claude/AGENTS.md"),
        ({"api/AGENTS.md": "# Ours\n"}, "AGENTS.md"),
        ({"CLAUDE.md": "@AGENTS.md\n", "AGENTS.md": "# Ours\n"}, "AGENTS.md"),
        ({"CLAUDE.md": "# Ours\n", "AGENTS.md": "# Ours\n"}, "CLAUDE.md"),
    ],
)
def test_a_general_rule_goes_where_the_hosts_load_it(ask, promote, project, files, chosen):
    commit(project, files)
    say(ask, PNPM, PNPM)
    assert promote().written == (chosen,)


def test_a_new_claude_md_does_not_hide_agents_md(ask, promote, project):
    [note] = say(ask, PNPM)
    commit(project, {"AGENTS.md": "# Ours\n", "api/AGENTS.md": "# The API\n"})
    with pytest.raises(CoveyError, match="no longer load"):
        promote(note, to="CLAUDE.md")
    (project / "api/AGENTS.md").unlink()
    promote(note, to="CLAUDE.md")
    assert (project / "CLAUDE.md").read_text("utf-8").startswith("@AGENTS.md\n")


def test_a_general_rule_said_after_a_review_is_not_the_reviewers(machine):
    for _ in range(2):
        review(machine, correction="We always use pnpm here.")
    assert proposed(machine) == [("CLAUDE.md", 2)]


def test_repeats_in_one_conversation_and_plain_findings_are_not_proposed(ask):
    for number in range(4):
        ask("write", {"session": "s", "agent_id": f"{number}"}, text=PNPM, kind="convention")
        ask("write", {"session": f"s{number}"}, text="The build takes nine minutes")
    assert ask("promote").proposals == ()


def test_an_agents_file_may_be_the_users_own(ask, promote):
    path = Path.home() / ".claude/agents/tester.md"
    path.parent.mkdir(parents=True)
    path.write_text("---\nname: tester\n---\n", encoding="utf-8")
    say(ask, PNPM, PNPM, agent="tester")
    assert promote().written == (str(path),)


def test_a_rule_about_some_files_gets_a_rules_file_for_their_folder(ask, promote, project):
    commit(project, {"app/[id]/page.ts": "", "AGENTS.md": "# Ours\n"})
    say(ask, *["Pages export a loader"] * 2, files=["app/[id]/page.ts"])
    say(ask, PNPM, PNPM, agent="Explore")
    assert sorted(promote().written) == [".claude/rules/covey-app.md", "AGENTS.md"]
    text = (project / ".claude/rules/covey-app.md").read_text("utf-8")
    assert text.startswith('---\npaths:\n  - "app/**"\n---\n')


@pytest.mark.parametrize("state", ["quarantined", "disputed", "conflict", "passage"])
def test_what_is_in_doubt_is_neither_offered_nor_taken_by_id(ask, service, home, project, state):
    text = "Sessions are stored in Redis"
    if state == "quarantined":
        home.mkdir(exist_ok=True)
        (home / "config.toml").write_text('[agents.web]\nwrite = "quarantine"', encoding="utf-8")
    if state == "passage":
        for session in "abc":
            ctx = service.context(Caller(folder=str(project), session=session))
            [written] = ctx.write([Draft(text=text, kind="convention", tier="passage")])
        note = written.id
    else:
        note = say(ask, text, text, text, agent="web")[0]
    if state == "disputed":
        service.local.writer.rate(note, ask("show", id=note), "disputed")
    if state == "conflict":
        ask("write", text="Sessions are not stored in Redis")
    assert ask("promote").changes == ()
    with pytest.raises(CoveyError, match=state):
        ask("promote", ids=[note])


def test_a_forgotten_rule_does_not_come_back_in_the_words_of_its_repeats(ask, promote, project):
    say(ask, "Always use pnpm, never npm", "Install with pnpm instead of npm", "Prefer pnpm to all")
    say(ask, *["Run pnpm and not npm"] * 2)
    [proposal] = promote().proposals
    assert proposal.repeats
    ask("forget", id=proposal.id, purge=True)
    assert promote().written == ("CLAUDE.md",)
    assert (project / "CLAUDE.md").read_bytes() == b""
    assert promote().changes == ()


def test_correcting_a_repeat_corrects_the_rule(ask, promote, project):
    say(ask, "Always use pnpm, never npm", "Install with pnpm instead of npm")
    [repeat] = promote().proposals[0].repeats
    ask("write", text="Packages come from Bun", supersedes=repeat)
    promote()
    text = (project / "CLAUDE.md").read_text("utf-8")
    assert "Bun" in text
    assert "pnpm" not in text
    assert promote().changes == ()
