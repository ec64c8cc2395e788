"""What covey costs a session: hook time, launches, cold start, growth, memory and disk."""

import subprocess
import sys
import time
from collections import defaultdict
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from itertools import count, islice
from pathlib import Path
from statistics import median

import psutil

from benchmarks.kit import ROOT, Options, Sandbox, plot, sandbox, table
from benchmarks.stores import CONFIG, notes, rows, stock
from benchmarks.timing import percentile, timed
from covey import Covey
from covey.recall.pack.frame import RULES
from covey.text import model_folder

_PAGE_WORDS = 400
_agents = count()


def run(options: Options) -> None:
    largest = options.size or (1000 if options.quick else 100_000)
    sizes = [size for size in (1000, 10_000, 100_000, 1_000_000) if size <= largest]
    growth, rounds = [], 10 if options.quick else 60
    with sandbox(config=CONFIG) as box:
        for size in sizes:
            box.covey("stop")
            stock(box.home, size)
            growth.append(_at_size(box, size))
            if size == min(sizes[-1], 10_000):
                _hooks(box, f"{size:,} notes", rounds)
    header = ["Memories", "Cold brief, ms", "Pack, ms", "p95", "Long task", "Write", "Daemon MB"]
    header += ["Less mapped files", "Store MB", "Index MB", "Cold brief to the first"]
    table("Growth", header, [[*row, row[1] / growth[0][1]] for row in growth])
    lines = {"short task": [(r[0], r[2]) for r in growth], "long": [(r[0], r[4]) for r in growth]}
    plot(options, "growth", lines, xlabel="memories", ylabel="pack, ms", xscale="log", ylim=0)
    _with_episodes(min(largest, 100_000), rounds)
    if not options.quick:
        _install_size()


def _with_episodes(count: int, rounds: int) -> None:
    with sandbox(config=CONFIG) as box:
        stock(box.home, 1000, episodes=count)
        cold = median(_cold_brief(box, next(notes())["text"]) for _ in range(5))
        _hooks(box, f"1,000 notes and {count:,} episodes", rounds)
    table(f"With {count:,} episodes", ["Cold brief, ms"], [[cold]])


def _tasks(kind: str) -> list[dict]:
    return [row for row in rows("queries") if row["kind"] == kind and row["relevant"]]


def _launch(box: Sandbox, task: dict) -> tuple[dict, partial, partial]:
    """A background launch: the agent's own fields, and the two hooks of its parent."""
    agent = {"agent_id": f"a{next(_agents)}", "agent_type": "general-purpose"}
    arguments = {"prompt": task["query"], "description": task["description"]}
    call = {"tool_name": "Agent", "tool_use_id": f"t{agent['agent_id']}", "tool_input": arguments}
    response = {"status": "async_launched", "agentId": agent["agent_id"]}
    before = partial(box.hook, "PreToolUse", **call)
    return agent, before, partial(box.hook, "PostToolUse", tool_response=response, **call)


def _brief(box: Sandbox, task: dict) -> tuple[float, bool, dict]:
    """The time of the hook that briefs, whether it sent a note or an episode, and the agent."""
    agent, before, after = _launch(box, task)
    before()  # The start follows at once, which leaves covey the least head start.
    elapsed, sent = _timed_hook(box, "SubagentStart", **agent)
    after()
    return elapsed, sent, agent


def _timed_hook(box: Sandbox, event: str, **payload: object) -> tuple[float, bool]:
    heard = []
    elapsed = timed(lambda: heard.append(box.hook(event, **payload)))
    return elapsed, "\n- [" in heard[0].partition(RULES)[0]


def _cold_brief(box: Sandbox, prompt: str) -> float:
    """From no daemon to the first hook that gives notes, asking again if one has given up."""
    box.covey("stop")
    start = time.perf_counter()
    while "<covey-notes>" not in box.hook(
        "UserPromptSubmit", prompt=prompt, session_id=f"cold{next(_agents)}"
    ):
        if time.perf_counter() - start > 300:
            raise RuntimeError("no brief came")
    return (time.perf_counter() - start) * 1000


def _at_size(box: Sandbox, size: int) -> list:
    prompt = next(notes())["text"]
    cold = median(_cold_brief(box, prompt) for _ in range(5))
    memory = Covey()
    memory.call("status")
    short, long = (
        [timed(partial(memory.pack, task["query"])) for task in _tasks(kind)[:60]]
        for kind in ("short", "long")
    )
    writes = [timed(partial(memory.write, **note)) for note in islice(notes(seed=size + 1), 60)]
    resident = psutil.Process(memory.call("status")["daemon"]["pid"]).memory_info()
    figures = [cold, median(short), percentile(short, 0.95), median(long), median(writes)]
    figures += [resident.rss / 1e6, (resident.rss - getattr(resident, "shared", 0)) / 1e6]
    disk = [(box.home / "memory.db").stat().st_size / 1e6, _megabytes(box.home / "index")]
    return [size, *figures, *disk]


def _hooks(box: Sandbox, store: str, rounds: int) -> None:
    """Each round times every kind once, so that a change in the machine's load hits all alike."""
    empty = partial(subprocess.run, [sys.executable, "-c", ""], input=b"", capture_output=True)
    times: dict[str, list[float]] = defaultdict(list)
    box.covey("stop")  # Or the tasks' encodings would still be cached.
    box.covey("search", "warm up")
    short, long = _tasks("short"), _tasks("long")
    for number, task in enumerate(short[:rounds]):
        words = " ".join(each["query"] for each in long[number : number + 6]).split(" ")
        page = long[number] | {"query": " ".join(words[:_PAGE_WORDS])}
        times["Empty Python process"].append(timed(empty))
        for name, asked in (("a short task", task), (f"a {_PAGE_WORDS}-word task", page)):
            elapsed, sent, agent = _brief(box, asked)
            times[f"Hook that briefs on {name}"] += [elapsed] * sent
        typed = {"prompt": short[-1 - number]["query"], "session_id": f"talk{next(_agents)}"}
        elapsed, sent = _timed_hook(box, "UserPromptSubmit", **typed)
        times["Hook that briefs on a user's prompt"] += [elapsed] * sent
        call = {"tool_name": "Bash", "tool_input": {"command": f"ls {number}"}, "tool_response": ""}
        idle = partial(box.hook, "PostToolBatch", tool_calls=[call], **agent)
        times["Hook with nothing to say"].append(timed(idle))
    base = median(times["Empty Python process"])
    table(
        f"Hooks at {store}, in {rounds} rounds. A brief is timed only if it sent something",
        ["Process", "Timed", "Median, ms", "p95", "To an empty Python"],
        [
            [n, len(t), median(t), percentile(t, 0.95), median(t) / base]
            for n, t in times.items()
            if t
        ],
    )
    crowds = [_ten_at_once(box, long[start : start + 10]) for start in range(0, 50, 10)]
    table("Ten subagents with long tasks, launched at once", ["Median, ms"], [[median(crowds)]])


def _ten_at_once(box: Sandbox, tasks: list[dict]) -> float:
    """All thirty hooks, in the order and with the overlap that the host gives them."""
    with ThreadPoolExecutor(2 * len(tasks)) as pool:

        def launch(task: dict) -> None:
            agent, before, after = _launch(box, task)
            before()
            confirmed = pool.submit(after)
            box.hook("SubagentStart", **agent)
            confirmed.result()

        return timed(lambda: list(pool.map(launch, tasks)))


def _install_size() -> None:
    weights = _megabytes(model_folder())
    with sandbox() as box:
        folder = box.home / "installed"
        install = ["uv", "pip", "install", "--quiet", "--python", sys.executable]
        subprocess.run([*install, "--target", folder, ROOT], check=True)
        packages = _megabytes(folder)
    table(
        "Default install, MB",
        ["Packages", "Model", "Both"],
        [[packages, weights, packages + weights]],
    )


def _megabytes(folder: Path) -> float:
    return sum(path.stat().st_size for path in folder.rglob("*") if path.is_file()) / 1e6
