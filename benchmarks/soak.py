"""Months of work in forty projects, sent to one daemon: does its memory stay flat?

`--size` is the number of hook calls. Each round is one conversation in each project.
"""

import json
import shutil
import subprocess
from collections.abc import Iterator
from contextlib import chdir, closing
from itertools import count, cycle
from pathlib import Path
from statistics import median

import psutil

from benchmarks.kit import ROOT, Options, Sandbox, plot, sandbox, table
from benchmarks.stores import fill, notes, rows
from covey import Covey
from covey.ipc.link import connect

_PROJECTS = 40
_NOTES_IN_A_PROJECT = 250
_AGENTS_IN_A_CONVERSATION = 3
_STEPS = 6
_WARM_UP = 0.25
"""The share of the rounds in which the daemon's caches may fill."""
_CALLS_IN_A_CONVERSATION = 4 + _AGENTS_IN_A_CONVERSATION * (4 + _STEPS)


def run(options: Options) -> None:
    project_count = 3 if options.quick else _PROJECTS
    calls = options.size or (400 if options.quick else 22_000)
    rounds = max(calls // (project_count * _CALLS_IN_A_CONVERSATION), 2)
    tasks, findings, sessions = cycle(rows("queries")), notes(seed=1), count()
    samples, sent = [], 0
    with sandbox() as box:
        projects = _projects(box, project_count)
        daemon = psutil.Process(Covey().call("status")["daemon"]["pid"])
        for _ in range(rounds):
            resident = []
            for project in projects:
                for payload in _conversation(project, f"s{next(sessions)}", tasks, findings):
                    sent += b"covey-notes" in _send(box, project, payload)
                resident.append(daemon.memory_info().rss / 1e6)
            done = (len(samples) + 1) * project_count * _CALLS_IN_A_CONVERSATION
            state = sum(path.stat().st_size for path in box.home.glob("live.db*")) / 1e6
            use = [median(resident), max(resident), daemon.num_fds(), daemon.num_threads()]
            samples.append([done, sent, Covey().call("status")["seq"], *use, state])
    header = ["Calls", "Briefs", "Changes stored", "Daemon MB", "At most", "Open files", "Threads"]
    table("Soak", [*header, "Receipts MB"], samples)
    warm = samples[max(int(rounds * _WARM_UP) - 1, 0) :]
    growth = [100 * (row[3] / warm[0][3] - 1) for row in warm]
    figures = [warm[0][0], growth[-1], max(growth)]
    table("Growth after warm-up, %", ["From call", "At the end", "At most"], [figures])
    memory = [(row[0], row[3]) for row in samples]
    plot(options, "soak", {"daemon": memory}, xlabel="hook calls", ylabel="resident MB", ylim=0)


def _projects(box: Sandbox, number: int) -> list[Path]:
    """Repositories that each hold a share of covey's own source, and have notes already."""
    sources, scopes = sorted((ROOT / "src").rglob("[a-z]*.py")), {}
    for place in range(number):
        project = box.project.with_name(f"project{place}")
        (project / "src").mkdir(parents=True)
        for source in sources[place::_PROJECTS]:
            shutil.copy(source, project / "src")
        with chdir(project):
            for command in (["init", "-b", "main"], ["add", "."], ["commit", "-m", project.name]):
                subprocess.run(["git", *command], check=True, capture_output=True)
            scopes[project] = Covey().call("status")["scopes"][0]
    box.covey("stop")
    for scope in scopes.values():
        fill(box.home, scope, _NOTES_IN_A_PROJECT)
    return list(scopes)


def _send(box: Sandbox, project: Path, payload: dict) -> bytes:
    """As `covey-hook` does, less the start of a process."""
    with closing(connect(str(box.home), "hook claude-code", str(project), 30)) as link:
        link.send(json.dumps(payload | {"cwd": str(project)}).encode())
        return link.receive()


def _conversation(
    project: Path, session: str, tasks: Iterator[dict], findings: Iterator[dict]
) -> Iterator[dict]:
    """Its subagents are briefed, read files, and report a finding about the last."""
    main, files = {"session_id": session}, cycle(sorted((project / "src").iterdir()))
    yield main | {"hook_event_name": "SessionStart", "source": "startup"}
    yield main | {"hook_event_name": "UserPromptSubmit", "prompt": next(tasks)["description"]}
    for number in range(_AGENTS_IN_A_CONVERSATION):
        task, agent_id = next(tasks), f"a{session}x{number}"
        agent = main | {"agent_id": agent_id, "agent_type": task["agent"]}
        arguments = {"prompt": task["query"], "subagent_type": task["agent"]}
        launch = main | {"tool_name": "Agent", "tool_use_id": agent_id, "tool_input": arguments}
        response = {"status": "async_launched", "agentId": agent_id}
        yield launch | {"hook_event_name": "PreToolUse"}
        yield launch | {"hook_event_name": "PostToolUse", "tool_response": response}
        yield agent | {"hook_event_name": "SubagentStart"}
        for _ in range(_STEPS):
            read = {"tool_name": "Read", "tool_input": {"file_path": str(file := next(files))}}
            yield agent | {"hook_event_name": "PostToolBatch", "tool_calls": [read]}
        said, learned = next(findings), next(findings)["text"]
        report = f"{said['text']} {said['why']}\n\nLearned:\n- {learned} (src/{file.name})"
        yield agent | {"hook_event_name": "SubagentStop", "last_assistant_message": report}
    yield main | {"hook_event_name": "Stop", "last_assistant_message": next(findings)["text"]}
    yield main | {"hook_event_name": "SessionEnd"}
