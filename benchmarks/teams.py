"""Teams of scripted agents: do findings reach those who need them, how soon, at what cost?

Each agent has a labelled task and makes a fixed number of tool calls, which the hooks' own code
answers in this process. The notes that the tasks need, and as many that none needs, are known
beforehand or stated by another agent on the way. Some are first stated wrongly, and corrected
later. An agent's script does not depend on what it hears, so this measures delivery and not task
success, and the baselines can be scored on the very same run. Each note has the `when` line that
was written for it from the note alone. A lead counts as neither reach nor noise. A preference that
arrives as a rule is no noise, since a few rules go to every agent that writes code. Both count as
tokens.
"""

import json
import random
from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from benchmarks.corpora import HELD_OUT
from benchmarks.doors import Doors, doors
from benchmarks.kit import Options, Sandbox, plot, sandbox, table
from covey.recall.pack.frame import RULES
from covey.text import count_tokens

SIZES = (2, 5, 10, 20, 50)
CALLS = 12
LAST_START = 4
KNOWN_BEFORE = 0.3
FIRST_WRONG = 0.2
MISTAKE = "Only on the old release branch: "
NEUTRAL = ("git status", "ls -la", "make lint", "git diff --stat", "wc -l README.md")
DATA = Path(__file__).parent / "data"
COLUMNS = ("Reached", "Delay in calls", "Noise", "Left stale", "Tokens for each agent")

Row = dict[str, Any]


@dataclass(frozen=True)
class Heard:
    tick: int
    note: str
    wrong: bool
    rule: bool = False


@dataclass
class Agent:
    id: str
    task: Row
    start: int
    opens: dict[int, str]
    """The file that it reads at each tick. It runs a neutral command at the others."""
    briefs: dict[int, str] = field(default_factory=dict)

    @property
    def end(self) -> int:
        return self.start + CALLS


@dataclass(frozen=True)
class Statement:
    tick: int
    """-1 for what was known before the run."""
    author: Agent | None
    note: Row
    wrong: bool = False
    corrects: bool = False

    @property
    def line(self) -> str:
        why = f", because {self.note['why']}" if self.note.get("why") else ""
        files = f" ({', '.join(self.note['files'])})" if self.note["files"] else ""
        return f"{MISTAKE * self.wrong}{self.note['text'].rstrip('.')}{why}{files}"


def run(options: Options) -> None:
    sizes = [size for size in SIZES if size <= (options.size or (5 if options.quick else 50))]
    sets = sorted(path.parent for path in DATA.glob("*/queries.jsonl"))
    rows, tokens = [], {}
    for size in sizes:
        tallies: dict[str, Counter[str]] = {}
        for folder in sets[: 1 if options.quick else None]:
            agents, statements = script(folder, size)
            with sandbox() as box, doors(box, in_process=True) as door:
                play(box, door, agents, statements)
            for agent in agents:
                for way, (heard, cost) in ways(agent, statements).items():
                    apart = way == "covey" and folder.name in HELD_OUT
                    for name in (way, "covey, held-out sets") if apart else (way,):
                        tally = tallies.setdefault(name, Counter())
                        tally.update(score(agent, statements, heard), tokens=cost, agents=1)
        for way, tally in tallies.items():
            rows.append([size, way, *figures(tally)])
            tokens.setdefault(way, []).append((size, tally["tokens"] / tally["agents"]))
    table("Delivery to teams of scripted agents", ["Agents", "Memory", *COLUMNS], rows)
    plot(options, "teams", tokens, xlabel="Agents in the team", ylabel=COLUMNS[-1])


def script(folder: Path, size: int) -> tuple[list[Agent], list[Statement]]:
    chance = random.Random(f"{folder.name} {size}")
    notes, tasks = (_read(folder / name) for name in ("memories.jsonl", "queries.jsonl"))
    cues = {cue["id"]: cue["when"] for cue in _read(folder / "cues.jsonl")}
    notes = [note | {"when": cues[note["id"]]} for note in notes]
    agents = []
    for number, task in enumerate(chance.sample([t for t in tasks if t["files"]], size)):
        start = chance.randint(0, LAST_START)
        ticks = chance.sample(range(start + 1, start + CALLS + 1), CALLS)
        agents.append(
            Agent(f"a{number}", task, start, dict(zip(ticks, task["files"], strict=False)))
        )
    needed = [note for note in notes if any(note["id"] in a.task["relevant"] for a in agents)]
    others = [note for note in notes if note not in needed]
    statements = []
    for note in needed + chance.sample(others, min(len(others), max(len(needed), size))):
        finders = [agent for agent in agents if note["id"] not in agent.task["relevant"]]
        if not finders or chance.random() < KNOWN_BEFORE:
            statements.append(Statement(-1, None, note))
            continue
        author, wrong = chance.choice(finders), chance.random() < FIRST_WRONG
        first, second = sorted(chance.sample(range(author.start + 1, author.end + 1), 2))
        statements.append(Statement(first, author, note, wrong=wrong))
        if wrong:
            statements.append(Statement(second, author, note, corrects=True))
    return agents, sorted(statements, key=lambda statement: statement.tick)


def play(box: Sandbox, door: Doors, agents: list[Agent], statements: list[Statement]) -> None:
    """In each tick every running agent makes a call. What it states, all can hear by the next."""
    for note in (statement.note for statement in statements if statement.author is None):
        door.write(**{name: note.get(name) for name in ("text", "kind", "why", "when", "files")})
    for tick in range(LAST_START + CALLS + 1):
        for agent in (agent for agent in agents if agent.start <= tick <= agent.end):
            own = [each for each in statements if each.tick == tick and each.author is agent]
            agent.briefs[tick] = _act(box, door, agent, tick, own)


def _act(box: Sandbox, door: Doors, agent: Agent, tick: int, statements: list[Statement]) -> str:
    transcript = box.home.parent / f"{agent.id}.jsonl"
    who = {
        "agent_id": agent.id,
        "agent_type": agent.task["agent"],
        "agent_transcript_path": str(transcript),
    }
    if tick == agent.start:
        launch = {
            "prompt": agent.task["query"],
            "description": agent.task["description"],
            "subagent_type": agent.task["agent"],
        }
        door.hook("PreToolUse", tool_name="Agent", tool_use_id=agent.id, tool_input=launch)
        return door.hook("SubagentStart", **who)
    if statements:
        text = "\n".join(["Learned:", *(_handoff_line(door, each) for each in statements)])
        row = {"type": "assistant", "message": {"content": text, "stop_reason": "tool_use"}}
        with transcript.open("a", encoding="utf-8") as file:
            file.write(json.dumps(row) + "\n")
    call = {"tool_name": "Bash", "tool_input": {"command": NEUTRAL[tick % len(NEUTRAL)]}}
    if path := agent.opens.get(tick):
        call = {"tool_name": "Read", "tool_input": {"file_path": str(box.project / path)}}
    return door.hook("PostToolBatch", tool_calls=[call], **who)


def _handoff_line(door: Doors, statement: Statement) -> str:
    label = statement.note["kind"]
    for memory in door.list(limit=1000).memories if statement.corrects else ():
        if _states(memory.text, statement.note):
            label = f"replaces {memory.id}"
    return f"- {label}: {statement.line}\n  when: {statement.note['when']}"


def ways(agent: Agent, statements: list[Statement]) -> dict[str, tuple[list[Heard], int]]:
    """What the agent hears, and the tokens that it costs, under each way of sharing."""
    notes = list({each.note["id"]: each.note for each in statements}.values())

    def through_covey(briefs: dict[int, str]) -> tuple[list[Heard], int]:
        heard = [each for tick, text in briefs.items() for each in _heard_in(text, tick, notes)]
        return heard, sum(map(count_tokens, briefs.values()))

    # The kindest reading of a shared file: all of it at the start, and each new line at once.
    lines = [s for s in statements if s.tick < agent.end and s.author is not agent]
    return {
        "none": ([], 0),
        "a brief at the start": through_covey({agent.start: agent.briefs[agent.start]}),
        "one shared file": (
            [Heard(max(s.tick + 1, agent.start), s.note["id"], s.wrong) for s in lines],
            sum(count_tokens(statement.line) for statement in lines),
        ),
        "covey": through_covey(agent.briefs),
    }


def score(agent: Agent, statements: list[Statement], heard: list[Heard]) -> Counter[str]:
    """Only what was stated before the agent's last call counts for or against a way."""
    relevant, harmless = agent.task["relevant"], agent.task["harmless"]
    notes = [each.note for each in heard if not each.rule]
    tally = Counter(sent=len(notes), noise=sum(note not in relevant + harmless for note in notes))
    for statement in (s for s in statements if s.tick < agent.end and not s.wrong):
        about = [each for each in heard if each.note == statement.note["id"]]
        right = [each.tick for each in about if not each.wrong]
        if statement.note["id"] in relevant:
            tally.update(needed=1, reached=bool(right))
            soonest = max(statement.tick + 1, agent.start)
            tally["delay"] += max(0, min(right, default=soonest) - soonest)
        if any(each.wrong for each in about):
            tally.update(misled=1, stale=not right or about[-1].wrong)
    return tally


def figures(tally: Counter[str]) -> list[object]:
    def share(part: str, whole: str) -> float | None:
        return tally[part] / tally[whole] if tally[whole] else None

    return [
        f"{share('reached', 'needed') or 0:.2f} of {tally['needed']}",
        share("delay", "reached"),
        share("noise", "sent"),
        f"{tally['stale']} of {tally['misled']}",
        round(tally["tokens"] / tally["agents"]),
    ]


def _heard_in(brief: str, tick: int, notes: list[Row]) -> Iterator[Heard]:
    as_notes, _, as_rules = brief.partition(RULES)
    for part, rule in ((as_notes, False), (as_rules, True)):
        for line in (line for line in part.splitlines() if line.startswith("- [")):
            stated = (note["id"] for note in notes if _states(line, note))
            yield from (Heard(tick, each, MISTAKE in line, rule) for each in stated)


def _states(text: str, note: Row) -> bool:
    claim = note["text"].partition("because")[0]
    return _letters(claim)[:30] in _letters(text)


def _letters(text: str) -> str:
    return "".join(filter(str.isalnum, text)).casefold()


def _read(path: Path) -> list[Row]:
    return [json.loads(line) for line in path.read_text(encoding="utf-8").splitlines()]
