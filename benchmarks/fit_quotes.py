"""Fits the worth of an episode's paragraphs on the tuning sets, and writes worth.json.

    python -m benchmarks.fit_quotes --corpora FOLDER

It reports each set under the weights of a fit that left it out.
"""

import json
import os
import re
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import closing
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from unittest import mock

import click
import numpy as np

from benchmarks import episodes
from benchmarks.episodes import Row
from benchmarks.fit import regression
from benchmarks.kit import CORPORA, ROOT, Sandbox, sandbox, table
from covey.model.caller import caller_at
from covey.recall import Query
from covey.recall.episodes import Stretch, quote, worth
from covey.recall.episodes.worth import Piece, factors_of, pieces_of
from covey.service import Service
from covey.service.episodes import stretches_for

_TABLE = ROOT / "src" / "covey" / "recall" / "episodes" / "worth.json"
_BUDGET = 720
_SHRINKAGE = 0.3
_SPAN = 3
"""A fact may lie across so many paragraphs."""
_PLANTED = ("chats", "commits")


@dataclass(frozen=True)
class Example:
    stretches: list[Stretch]
    needed: list[float]
    """For each piece of them, how much of the fact it holds."""
    arrives: Callable[[str], bool] | None
    """None for a task that needs nothing."""


@click.command()
@click.option("--corpora", type=click.Path(exists=True, path_type=Path), default=CORPORA)
def main(corpora: Path) -> None:
    sets = {}
    for name in (*episodes.TUNED_ON, *_PLANTED):
        with sandbox() as box:
            if name in _PLANTED:
                tasks = episodes.plant(box, corpora / "sde-tasks", name)
            else:
                episodes.bring_in(box, corpora / "conversations" / name)
                tasks = json.loads((episodes.SETS / f"{name}.json").read_bytes())["tasks"]
            box.covey("stop")
            sets[name] = list(examples(box, name, tasks))
    report(sets)
    _TABLE.write_text(json.dumps(fit(sets), indent=2) + "\n", encoding="utf-8")


def examples(box: Sandbox, name: str, tasks: Sequence[Row]) -> Iterator[Example]:
    with closing(Service(box.home)) as service:
        ctx = service.context(caller_at(str(box.project), dict(os.environ)))
        for task in tasks:
            text = task.get("query") or task["bug_report"]
            query = Query(text=text, description=task.get("description", "Fix the bug"))
            found = stretches_for(ctx, query)
            pieces = pieces_of(found)
            if name in _PLANTED:
                needed = [_holds_policy(task, name, piece) for piece in pieces]
                yield Example(found, needed, partial(episodes.is_reached, task, name))
            else:
                arrives = partial(episodes.has_fact, task) if task["evidence"] else None
                yield Example(found, _hold_fact(task, pieces), arrives)


def fit(sets: Mapping[str, Sequence[Example]], without: str | None = None) -> dict[str, float]:
    used = [each for name in sets if name != without for each in sets[name] if each.needed]
    factors = [factors_of(pieces_of(each.stretches)) for each in used]
    columns = np.vstack([np.column_stack(list(each.values())) for each in factors])
    needed = [np.array(each.needed, float) for each in used]
    # A fact that was said ten times must not count as ten facts.
    counts = [np.where(each > 0, each / max(each.sum(), 1) ** 0.5, 1) for each in needed]
    labels = np.concatenate(needed) > 0
    weights, bias = regression(columns, labels, np.concatenate(counts), _SHRINKAGE)
    return {"bias": round(bias, 2)} | dict(zip(factors[0], weights.round(2).tolist(), strict=True))


def report(sets: Mapping[str, Sequence[Example]]) -> None:
    rows = []
    for name, own in sets.items():
        with mock.patch.object(worth, "fitted", return_value=fit(sets, without=name)):
            arrived = [each.arrives(_quoted(each)) for each in own if each.arrives]
        rows.append([name, f"{sum(arrived)} of {len(arrived)}"])
    table("Quoted for the task alone, each set left out", ["Set", "The fact arrives"], rows)


def _quoted(example: Example) -> str:
    return "\n".join(f"- [{each.quote}" for each in quote(example.stretches, _BUDGET, reason=""))


def _hold_fact(task: Row, pieces: Sequence[Piece]) -> list[float]:
    texts = [piece.paragraph.text.lower() for piece in pieces]
    needed = [0.0] * len(pieces)
    for terms in task["evidence"]:
        for width in range(1, _SPAN + 1):
            spans = (range(start, start + width) for start in range(len(texts) - width + 1))
            whole = [s for s in spans if all(any(t in texts[at] for at in s) for t in terms)]
            for at in (at for span in whole for at in span if any(t in texts[at] for t in terms)):
                needed[at] = max(needed[at], 1 / width)
            if whole:
                break
    return needed


def _holds_policy(task: Row, source: str, piece: Piece) -> float:
    letters = partial(re.sub, r"\W", "")
    text = piece.paragraph.text
    share = episodes.share_of_policy(task, source, text)
    from_there = letters(text)[:40] in letters(episodes.source_of(task, source))
    return share if from_there and share >= 0.4 else 0


if __name__ == "__main__":
    main()
