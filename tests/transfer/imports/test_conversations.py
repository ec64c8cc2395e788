import json
import os
from pathlib import Path

import pytest

from covey.model import Caller
from covey.transfer.imports import conversations
from covey.transfer.job import Job, short_hash
from tests.support.sandbox import shared
from tests.support.transcripts import (
    append,
    assistant,
    codex_message,
    codex_start,
    tool_call,
    user,
)

SPAN = "Webhook handlers must be wrapped in withSpan"
POOL = "The export hangs because the pool has one connection."


@pytest.fixture
def added(ask):
    """How many memories an import adds, apart from the project's commits."""

    def count(**options):
        sources = ask("import", **options).sources
        return sum(source.added for source in sources if source.type == "transcript")

    return count


def subagent(folder, project, *rows, agent_id="a1", type="Explore"):
    task = user("Study the webhooks", cwd=str(project), sessionId="s", isSidechain=True)
    path = append(folder / "s" / "subagents" / f"agent-{agent_id}.jsonl", task, *rows)
    path.with_suffix(".meta.json").write_text(json.dumps({"agentType": type}), encoding="utf-8")
    return path


def test_this_projects_transcripts_come_in_with_their_authors(ask, held, project, claude_project):
    subagent(claude_project, project, assistant(f"Learned:\n- {SPAN}"))
    append(
        Path(f"{claude_project}-web") / "s.jsonl",
        user("Remember: we always use pnpm here", cwd=str(project / "web")),
        assistant(f"Learned:\n- {SPAN}"),
    )
    append(
        Path(f"{claude_project}-admin") / "s.jsonl",
        user("Remember: we always use yarn here", cwd=f"{project}-admin"),
    )
    for name, folder, answer in (("a", project, POOL), ("b", "/elsewhere", f"Elsewhere: {POOL}")):
        rows = (
            codex_start(folder),
            codex_message("user", "Why?"),
            codex_message("assistant", answer),
        )
        append(Path.home() / f".codex/sessions/2025/03/01/rollout-{name}.jsonl", *rows)
    ask("import")
    assert {text: memory.agent for text, memory in held().items()} == {
        SPAN: "Explore",
        "We always use pnpm here": "main",
    }
    [answer] = [m for m in held(tier="episode").values() if POOL in m.text]
    assert (answer.text, answer.agent) == (f"User: Why?\n\nAgent: {POOL}", "codex")
    note = held()[SPAN]
    assert (note.at[:10], note.task, note.confirmations) == ("2025-03-01", "Study the webhooks", 0)


def test_the_hosts_folders_come_from_the_callers_environment(
    added, project, claude_project, tmp_path
):
    subagent(tmp_path / "config/projects" / claude_project.name, project, assistant(POOL))
    assert added() == 0
    assert added(by={"env": {"CLAUDE_CONFIG_DIR": str(tmp_path / "config")}}) == 2


def test_an_old_subagent_gets_its_type_from_the_call_that_started_it(ask, held, claude_project):
    launch = tool_call("Task", prompt="Find the hang", subagent_type="debugger")
    append(claude_project / "s.jsonl", user("Go"), launch)
    task = user("Find the hang", sessionId="s", isSidechain=True)
    append(claude_project / "agent-1.jsonl", task, assistant(POOL, None))
    ask("import")
    assert held()[POOL].agent == "debugger"


def test_a_grown_transcript_adds_only_its_new_part(ask, added, held, project, claude_project):
    path = subagent(claude_project, project, assistant(f"Learned:\n- {SPAN}", "tool_use"))
    ask("import")
    append(path, assistant(POOL))
    assert (added(), held()[POOL].task) == (2, "Study the webhooks")
    path.unlink()  # the host clears old transcripts away
    assert (ask("import").removed, len(held())) == (0, 2)


def test_a_transcript_that_an_older_version_read_gains_its_episodes_alone(
    ask, held, service, project, claude_project
):
    path = subagent(claude_project, project, assistant(POOL))
    job = Job(service.context(Caller(folder=str(project), env=dict(os.environ))))
    head = f"{short_hash(path.read_bytes().splitlines()[0])} {job.rules}"
    old = {"head": head, "offset": path.stat().st_size, "asked": 0, "told": []}
    job.set_mark(f"transcript {job.uri(path)}", old)
    ask("import", paths=[str(path)])
    assert list(held(tier="episode")) == [f"Task: Study the webhooks\n\nReport: {POOL}"]
    assert held() == {}


def test_a_purged_passage_does_not_come_back_inside_an_episode(
    ask, held, write, home, project, claude_project
):
    path = subagent(claude_project, project, assistant(POOL))
    write(home / "config.toml", 'episodes = "off"')
    ask("import", paths=[str(path)])
    ask("forget", id=held()[POOL].id, purge=True)
    write(home / "config.toml", "")
    assert ask("import", paths=[str(path)]).added == 0


def test_what_was_captured_live_is_neither_repeated_nor_confirmed(
    ask, added, held, project, claude_project
):
    ask("write", text=SPAN, by={"agent": "Explore"})
    subagent(claude_project, project, assistant(f"Learned:\n- {SPAN}"))
    assert (added(), held()[SPAN].seq) == (0, 1)


def test_an_agent_that_repeats_its_brief_adds_nothing(ask, added, project, claude_project):
    told = ask("write", text=SPAN).id
    brief = {"type": "hook_additional_context", "content": [f"- [{told}] finding: {SPAN}"]}
    echo = assistant("Learned:\n- Indeed, webhook handlers must still be wrapped in withSpan")
    subagent(claude_project, project, {"type": "attachment", "attachment": brief}, echo)
    assert added() == 0


def test_a_report_on_an_excluded_file_stays_out(added, write, home, project, claude_project):
    write(home / "config.toml", 'exclude = ["customers/**"]')
    read = tool_call("Read", file_path=str(project / "customers/acme.md"))
    subagent(claude_project, project, read, assistant(POOL))
    assert added() == 0


def test_an_interrupted_import_continues(ask, held, service, project, claude_project):
    rows = [assistant(f"Learned:\n- Queue q{n} is drained by worker w{n}") for n in range(120)]
    size = subagent(claude_project, project, *rows).stat().st_size
    seen = []

    def hang_up(done, total, label):
        if done > size // 2:
            raise BrokenPipeError

    caller = Caller(folder=str(project), env=dict(os.environ))
    with pytest.raises(BrokenPipeError):
        service.context(caller, progress=hang_up).call("import", {})
    assert 0 < len(held()) < 120
    service.context(caller, progress=lambda done, *_: seen.append(done)).call("import", {})
    assert seen[0] > size // 3
    assert (len(held()), ask("status")["seq"]) == (120, 121)  # with the one commit


def test_real_transcripts_give_episodes_and_the_hosts_own_agents_none(ask, added, held):
    folder = shared("real-files/transcripts")
    assert added(paths=[str(path) for path in (folder / "warmups-2.0.42").glob("agent-*")]) == 0
    done = ask("import", paths=[str(folder)])
    assert not done.skipped
    assert not [source for source in done.sources if "acompact" in source.source]
    episodes = held(tier="episode")
    assert {each.kind for each in episodes.values()} == {"exchange", "report", "summary", "failure"}
    assert not [text for text in episodes if "<system-reminder>" in text]
    assert not [text for text in held() if "├──" in text or "<result>" in text]


@pytest.mark.parametrize(("large", "waiting"), [(False, 1), (True, 2)])
def test_a_large_imports_passages_are_found_by_words_before_they_are_embedded(
    ask, project, claude_project, monkeypatch, large, waiting
):
    monkeypatch.delenv("COVEY_MODEL_DIR")
    if large:
        monkeypatch.setattr(conversations, "_LARGE_BYTES", 0)
    ask("import", paths=[str(subagent(claude_project, project, assistant(POOL)))])

    found = ask("search", query="pool connection").memories
    assert sorted(each.tier for each in found) == ["episode", "passage"]
    assert ask("status")["unindexed"] == waiting
