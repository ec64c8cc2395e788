"""`covey import` on a project's whole past: time, the daemon's memory, and briefs meanwhile.

`--size` is the history's, in MB. The project is a copy of covey's own source, so that
episodes have real files to be anchored in.
"""

import json
import random
import shutil
import time
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from datetime import UTC, datetime, timedelta
from itertools import count, islice
from pathlib import Path
from statistics import median

import psutil

from benchmarks.kit import ROOT, Options, Sandbox, sandbox, table
from benchmarks.stores import notes, rows
from benchmarks.timing import percentile, timed

# As in 20 MB of one project's real conversations: an exchange for each 85 KB, with about eight
# tool calls and a thousand characters of talk, and a failure that gets fixed in one of twelve.
# As in 5 MB of other people's: 540 rows and 95 tool calls in each MB, half of the rows only telling
# of progress, and two subagents, whose reports come to nine passages each.
_CALLS_PER_EXCHANGE = 8
_OUTPUT_CHARS = 3500
_PROGRESS_ROWS = 3
_EXCHANGES_PER_SUBAGENT = 5
_SECTIONS_PER_REPORT = 9
_SENTENCES_PER_ANSWER = 6
_EXCHANGES_PER_FAILURE = 12
_EXCHANGES_PER_SESSION = 20
_START = datetime(2024, 1, 1, tzinfo=UTC)
_PAUSE_SECONDS = 1
_sessions = count()


def run(options: Options) -> None:
    megabytes = options.size or (10 if options.quick else 1000)
    header = ["Transcripts MB", "Episodes", "Seconds", "Again", "Daemon MB before", "Peak"]
    header += ["To embed", "Brief before, ms", "Meanwhile", "p95", "Briefs"]
    table("Importing", header, [_measure(megabytes)])


def _measure(megabytes: float) -> list[object]:
    with sandbox() as box, ThreadPoolExecutor(1) as pool:
        folder = box.home.parent / "transcripts"
        size = _write_history(folder, box.project, megabytes)
        box.covey("write", rows("memories")[0]["text"])
        calm = [_brief(box) for _ in range(15)][5:]
        daemon = psutil.Process(box.covey("status")["daemon"]["pid"])
        before = peak = daemon.memory_info().rss
        importing = pool.submit(timed, lambda: box.covey("import", folder))
        briefs = []
        while not briefs or not importing.done():
            briefs.append(_brief(box))
            peak = max(peak, daemon.memory_info().rss)
            time.sleep(_PAUSE_SECONDS)
        status = box.covey("status")
        again = timed(lambda: box.covey("import", folder))
        return [
            *(size >> 20, status["episodes"], importing.result() / 1000, again / 1000),
            *(before // 10**6, peak // 10**6, status["unindexed"]),
            *(round(median(calm)), round(median(briefs)), round(percentile(briefs, 0.95))),
            len(briefs),
        ]


def _brief(box: Sandbox) -> float:
    """The hook for a first prompt in a new conversation, in ms."""
    number, queries = next(_sessions), rows("queries")
    prompt = queries[number % len(queries)]["query"]
    return timed(lambda: box.hook("UserPromptSubmit", session_id=f"s{number}", prompt=prompt))


def _write_history(folder: Path, project: Path, megabytes: float) -> int:
    """Write transcripts of at least this size in all, and return their bytes."""
    shutil.copytree(ROOT / "src", project / "src", ignore=shutil.ignore_patterns("__pycache__"))
    code = {path: path.read_text("utf-8") for path in sorted(project.rglob("*.py"))}
    chance, talk, size = random.Random(0), notes(), 0
    for number in count():
        session, at = f"past-{number // _EXCHANGES_PER_SESSION}", _START + timedelta(hours=number)
        common = {"sessionId": session, "cwd": str(project), "timestamp": at.isoformat()}
        answer = "\n\n".join(note["text"] for note in islice(talk, _SENTENCES_PER_ANSWER))
        size += _append(folder / f"{session}.jsonl", _turn(chance, talk, code, answer), common)
        if number % _EXCHANGES_PER_SUBAGENT == 0:
            file = folder / session / "subagents" / f"agent-a{number}.jsonl"
            common |= {"agentId": f"a{number}", "isSidechain": True}
            size += _append(file, _turn(chance, talk, code, _report(talk)), common)
        if size >= megabytes * 2**20:
            break
    return size


def _append(path: Path, turn: Iterator[dict], common: dict) -> int:
    path.parent.mkdir(parents=True, exist_ok=True)
    with path.open("a", encoding="utf-8") as file:
        return sum(file.write(json.dumps(row | common) + "\n") for row in turn)


def _report(talk: Iterator[dict]) -> str:
    sections = ([next(talk), next(talk)] for _ in range(_SECTIONS_PER_REPORT))
    return "\n\n".join(
        f"## {one['files'][0]}\n\n{one['text']} {one['why']} {other['text']}"
        for one, other in sections
    )


def _turn(
    chance: random.Random, talk: Iterator[dict], code: dict[Path, str], answer: str
) -> Iterator[dict]:
    files = chance.sample(list(code), 4)
    yield _row("user", chance.choice(rows("queries"))["query"])
    if not chance.randrange(_EXCHANGES_PER_FAILURE):
        yield from _call("Bash", f"Exit code 1\nValueError: {next(talk)['why']}", command="pytest")
    for index in range(_CALLS_PER_EXCHANGE - 1):
        path = files[index % len(files)]
        output = (code[path] * 10).ljust(_OUTPUT_CHARS)[:_OUTPUT_CHARS]
        yield from _call("Read" if index < len(files) else "Edit", output, file_path=str(path))
    yield _row("assistant", next(talk)["text"], "tool_use")
    yield from _call("Bash", "tests/test_cart.py .....\n" * 180, command="pytest")
    yield _row("assistant", answer, "end_turn")


def _call(tool: str, output: str, **arguments: str) -> Iterator[dict]:
    call = {"type": "tool_use", "id": "t", "name": tool, "input": arguments}
    yield _row("assistant", [call], "tool_use")
    yield from [{"type": "progress", "data": {"output": output[:400]}}] * _PROGRESS_ROWS
    result = {"type": "tool_result", "tool_use_id": "t", "content": output}
    yield _row("user", [result]) | {"toolUseResult": output}  # The host writes it twice.


def _row(role: str, content: object, stop: str | None = None) -> dict:
    return {"type": role, "message": {"role": role, "content": content, "stop_reason": stop}}
