"""Does what was settled in the past reach a later task? Through import and the real hook."""

import json
import re
import shutil
import subprocess
import time
import uuid
from collections.abc import Iterable, Sequence
from datetime import UTC, datetime, timedelta
from pathlib import Path
from statistics import fmean
from typing import Any

from benchmarks.kit import ROOT, Options, Sandbox, sandbox, table
from covey.text import count_tokens

Row = dict[str, Any]

SETS = ROOT / "benchmarks" / "data" / "conversations"
TUNED_ON = ("agent-swarm", "amytis", "cipher-box", "code-insights")
_QUIET_TOKENS = 300
_START = datetime(2026, 3, 2, 9, tzinfo=UTC)


def run(options: Options) -> None:
    planted(options)
    real(options)


def planted(options: Options) -> None:
    """sde-bench: each task's decision lies in a chat, or else in a commit, among decoy chats."""
    folder = options.corpora / "sde-tasks"
    if not folder.is_dir():
        print(f"Skipped sde-bench, since {folder} is absent.")
        return
    rows = []
    for source in ("chats", "commits"):
        with sandbox() as box:
            tasks = plant(box, folder, source, decoys=5 if options.quick else None)
            heard = [hear(box, task["id"], task["bug_report"], [task["module"]]) for task in tasks]
        reached = [is_reached(task, source, text) for task, text in zip(tasks, heard, strict=True)]
        rows.append([source, f"{sum(reached)} of {len(tasks)}", _mean_tokens(heard)])
        options.keep(f"sde-{source}", dict(zip((task["id"] for task in tasks), heard, strict=True)))
    table("sde-bench", ["Decided in", "The decision reached", "Tokens for a task"], rows)


def real(options: Options) -> None:
    """Public conversations, each set at `conversations/NAME/{repo,transcripts}` in the corpora."""
    rows = []
    for path in sorted(SETS.glob("*.json"))[: 1 if options.quick else None]:
        folder = options.corpora / "conversations" / path.stem
        if not folder.is_dir():
            print(f"Skipped {path.stem}, since {folder} is absent.")
            continue
        tasks = json.loads(path.read_text(encoding="utf-8"))["tasks"]
        with sandbox() as box:
            bring_in(box, folder)
            heard = [
                hear(box, t["id"], t["query"], t["files"], t["description"], t["agent"])
                for t in tasks
            ]
        use = "tuned on" if path.stem in TUNED_ON else "held out"
        rows.append([path.stem, use, *measures(tasks, heard)])
        options.keep(path.stem, dict(zip((task["id"] for task in tasks), heard, strict=True)))
    quiet = f"Unrelated, under {_QUIET_TOKENS} tokens"
    table(
        "Real conversations", ["Set", "Use", "The fact arrives", "Tokens for a task", quiet], rows
    )


def measures(tasks: Sequence[Row], heard: Sequence[str]) -> list[object]:
    needing = [(task, text) for task, text in zip(tasks, heard, strict=True) if task["evidence"]]
    others = [text for task, text in zip(tasks, heard, strict=True) if not task["evidence"]]
    return [
        f"{sum(has_fact(task, text) for task, text in needing)} of {len(needing)}",
        _mean_tokens(text for _, text in needing),
        f"{sum(count_tokens(text) < _QUIET_TOKENS for text in others)} of {len(others)}",
    ]


def has_fact(task: Row, heard: str) -> bool:
    """True where one memory in the brief holds all the key terms of one statement of the fact."""
    memories = re.split(r"(?m)^- \[", heard.lower())
    return any(
        all(term in each for term in terms) for each in memories for terms in task["evidence"]
    )


def is_reached(task: Row, source: str, heard: str) -> bool:
    return share_of_policy(task, source, heard) >= 0.8


def share_of_policy(task: Row, source: str, heard: str) -> float:
    """Of the words that the policy shares with its source, and that the report lacks."""
    wanted = _words(task["policy"]) & _words(source_of(task, source)) - _words(task["bug_report"])
    return len(wanted & _words(heard)) / len(wanted) if wanted else 1


def source_of(task: Row, source: str) -> str:
    turns = (turn["text"] for chat in task["chats"] for turn in chat)
    return " ".join(turns) if source == "chats" else task["commit"]


def plant(box: Sandbox, folder: Path, source: str, *, decoys: int | None = None) -> list[Row]:
    """Gives the tasks. One repository holds their code, and the chats lie among its transcripts."""
    tasks = _rows(folder / "tasks.jsonl")
    for task in tasks:
        module = box.project / task["module"]
        module.parent.mkdir(parents=True, exist_ok=True)
        if source == "commits":
            _commit(box, module, task["correct_code"], task["commit"])
        _commit(box, module, task["buggy_code"], f"Tidy {task['package']}")
    chats = [each["turns"] for each in _rows(folder / "decoys.jsonl")[:decoys]]
    chats += [chat for task in tasks if source == "chats" for chat in task["chats"]]
    for day, chat in enumerate(chats):
        session = str(uuid.UUID(int=day))
        rows = (_row(box, session, day, place, turn) for place, turn in enumerate(chat))
        (_transcripts(box) / f"{session}.jsonl").write_text("".join(rows), encoding="utf-8")
    _import(box)
    return tasks


def bring_in(box: Sandbox, folder: Path) -> None:
    """The repository with its history, and its transcripts as if they were written here."""
    shutil.rmtree(box.project / ".git")
    shutil.copytree(folder / "repo", box.project, symlinks=True, dirs_exist_ok=True)
    texts = {path.name: path.read_text(encoding="utf-8") for path in folder.glob("transcripts/*")}
    there = min(
        (cwd for text in texts.values() for cwd in re.findall('"cwd":"(.+?)"', text)), key=len
    )
    for name, text in texts.items():
        (_transcripts(box) / name).write_text(
            text.replace(there, str(box.project)), encoding="utf-8"
        )
    _import(box)


def hear(
    box: Sandbox,
    name: str,
    task: str,
    files: Sequence[str],
    description: str = "Fix the bug",
    agent: str = "general-purpose",
) -> str:
    """All that a subagent is told at its launch and as it reads these files."""
    call = {"prompt": task, "description": description, "subagent_type": agent}
    box.hook("PreToolUse", session_id=name, tool_name="Agent", tool_use_id=name, tool_input=call)
    who = {"session_id": name, "agent_id": name, "agent_type": agent}
    heard = [box.hook("SubagentStart", **who)]
    for path in files:
        read = {"tool_name": "Read", "tool_input": {"file_path": str(box.project / path)}}
        heard.append(box.hook("PostToolBatch", tool_calls=[read], **who))
    return "\n".join(filter(None, heard))


def _import(box: Sandbox) -> None:
    box.covey("import", "--yes")
    while box.covey("status")["unindexed"]:
        time.sleep(2)


def _transcripts(box: Sandbox) -> Path:
    name = re.sub("[^A-Za-z0-9]", "-", str(box.project))
    folder = box.home.parent / ".claude" / "projects" / name
    folder.mkdir(parents=True, exist_ok=True)
    return folder


def _row(box: Sandbox, session: str, day: int, place: int, turn: Row) -> str:
    message = {"role": turn["role"], "content": turn["text"]}
    if turn["role"] == "assistant":
        message |= {"content": [{"type": "text", "text": turn["text"]}], "stop_reason": "end_turn"}
    at = (_START + timedelta(days=day, minutes=place)).isoformat()
    row = {"type": turn["role"], "message": message, "timestamp": at, "sessionId": session}
    return json.dumps(row | {"cwd": str(box.project), "uuid": f"{session}-{place}"}) + "\n"


def _commit(box: Sandbox, path: Path, code: str, message: str) -> None:
    path.write_text(code, encoding="utf-8")
    subprocess.run(["git", "add", "-A"], cwd=box.project, check=True)
    subprocess.run(["git", "commit", "-qm", message], cwd=box.project, check=True)


def _rows(path: Path) -> list[Row]:
    return [json.loads(line) for line in path.read_text(encoding="utf-8").splitlines()]


def _words(text: str) -> set[str]:
    return set(re.findall(r"\w+", text.lower()))


def _mean_tokens(heard: Iterable[str]) -> int:
    return round(fmean(map(count_tokens, heard)))
