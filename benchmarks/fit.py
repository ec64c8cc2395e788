"""`python -m benchmarks.fit [MODEL...]` fits the gate to the tuning sets, and to them alone.

It rewrites routine.json, usual.json and weights.json in covey/recall, and prints how each set does
under weights that were fitted without it. A model other than the default reads too slowly to fill
the large stores, so it gets a `match` table of its own and borrows the other two.
"""

import json
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from statistics import fmean

import click
import msgspec
import numpy as np

from benchmarks import corpora
from benchmarks.corpora import HELD_OUT, HISTORIES, INVENTED, TUNING, Corpus, Row, hit
from benchmarks.embeddings import RememberingEmbedder
from benchmarks.kit import CORPORA, ROOT, table
from benchmarks.trials import REPORTED, Trial, Trials, as_queries
from covey.recall import Query
from covey.recall.index import usual
from covey.recall.index.encoded_query import encode_query
from covey.recall.index.routine import Direction, directions, meaning_of
from covey.recall.rank.factors import match_factors
from covey.recall.rank.gate import Gate
from covey.recall.rank.weights import KEYWORDS, Factors, Weights, fitted
from covey.text import DEFAULT_MODEL, MODELS
from covey.text.embedder import Embedder

NOISE = {"model": 0.15, KEYWORDS: 0.22}
"""The share of noise in the small stores of real code bases. It is a choice: more helps more."""
LARGE_NOISE = {"model": 0.38, KEYWORDS: 0.42}
"""The same among 11,000 notes, where look-alikes come before a needed note more often."""
_STRAY_COSTS = {"chat": 5.0, "other-repo": 1.5}
_HISTORY_COST = 1.5
"""Histories are the only large stores of one project here, and give few of the stray prompts."""
_YOUNG_SIZE, _YOUNG_COST = 5, 0.3
"""What a wrong note counts for in a store of a few, which has little to send and must show use."""

_RECALL = ROOT / "src" / "covey" / "recall"
_PATH = click.Path(path_type=Path)
_SHRINKAGE, _ROUTINE_SHRINKAGE = 5, 0.3
_CLOSEST = 12
"""The gate is fitted to the top of each list, where its verdicts are in doubt."""
_NO_QUERY = Query(text="")
_WHOLE_SETS = (*REPORTED, "half cued", "used")


@dataclass(frozen=True)
class Costs:
    """What it counts for in a fit, beside a needed note, that a note of each kind is sent."""

    harmless: float
    wrong: float
    unlabelled: float
    """Nobody has judged it for this task: an uncited commit, or a note of another set."""


_COSTS = Costs(harmless=0.3, wrong=1, unlabelled=0.25)


@dataclass(frozen=True)
class Examples:
    """A row for each memory of some trials."""

    names: list[str]
    columns: np.ndarray
    kinds: np.ndarray
    """`relevant`, `stray` for a prompt on something else, or a field of `Costs`."""
    trials: np.ndarray
    """Each row's trial, by its place in `of`."""
    of: Sequence[Trial]

    def where(self, test: Callable[[Trial], bool]) -> np.ndarray:
        return np.array([test(trial) for trial in self.of])[self.trials]

    def fit(self, without: str | None) -> tuple[np.ndarray, float]:
        # A task is helped by its first needed note more than by its fourth.
        needed = np.array([len(trial.task["relevant"]) or 1 for trial in self.of])[self.trials]
        counts = np.where(self.kinds == "relevant", 1.5 / np.sqrt(needed), 0)
        for kind, cost in vars(_COSTS).items():
            counts[self.kinds == kind] = cost
        young = self.where(lambda trial: trial.measured.size <= _YOUNG_SIZE)
        counts[(self.kinds == "wrong") & young] *= _YOUNG_COST
        counts *= self.where(lambda trial: trial.corpus != without)
        columns, wanted = self.columns[counts > 0], np.isin(self.kinds, ["relevant", "harmless"])
        spread = columns.std(axis=0) + 1e-6
        weights, bias = regression(columns / spread, wanted[counts > 0], counts[counts > 0])
        return weights / spread, bias


@click.command()
@click.argument("models", nargs=-1, type=click.Choice([KEYWORDS, *MODELS]))
@click.option("--corpora", "outside", type=_PATH, default=CORPORA)
@click.option("--cache", type=_PATH, default=Path.home() / ".cache" / "covey-benchmarks")
def main(models: tuple[str, ...], outside: Path, cache: Path) -> None:
    for name in models or [KEYWORDS, DEFAULT_MODEL]:
        trials = gather(name, outside, cache)
        weights = fit(name, [trial for trial in trials if trial.corpus not in HELD_OUT])
        every = fitted() | {name: weights[None]}
        saved = {key: _completed(key, each, every[DEFAULT_MODEL]) for key, each in every.items()}
        text = json.dumps(msgspec.to_builtins(saved), indent=2) + "\n"
        (_RECALL / "rank" / "weights.json").write_text(text, encoding="utf-8")
        fitted.cache_clear()
        report(name, trials, weights)


def gather(name: str, outside: Path, cache: Path) -> list[Trial]:
    """Every trial for a model, once its routine direction has been fitted and saved."""
    sets = corpora.load(TUNING if _borrows(name) else TUNING + HELD_OUT, outside)
    padding = corpora.load(() if _borrows(name) else corpora.PADDING, outside)
    embedder = None if name == KEYWORDS else RememberingEmbedder(name, cache)
    routine = _routine([each for each in sets if each.name in TUNING], embedder) if embedder else {}
    if routine:
        saved = msgspec.json.encode(directions() | {name: routine.pop(None)})
        (_RECALL / "index" / "routine.json").write_bytes(saved + b"\n")
        directions.cache_clear()
    maker = Trials(sets, padding, embedder, routine)
    own = maker.usual()
    found = msgspec.json.encode(usual.Saved(own.words, usual.saved().centres | own.centres))
    (_RECALL / "index" / "usual.json").write_bytes(found + b"\n")
    trials = [trial for corpus in sets for trial in maker.of(corpus)]
    return trials + [
        t for each in padding if each.name in HISTORIES for t in maker.of_history(each)
    ]


def fit(name: str, trials: Sequence[Trial]) -> dict[str | None, Weights]:
    """The weights without each set in turn, and under None those from all of them."""
    trials = [trial for trial in trials if trial.measured]
    folds = [None, *dict.fromkeys(trial.corpus for trial in trials)]
    whole = [trial for trial in trials if trial.store in _WHOLE_SETS]
    examples = _examples(whole, [match_factors(t.measured, t.measured.parts[0]) for t in whole])
    match = {fold: _table(examples.names, *examples.fit(fold)) for fold in folds}

    gates = {fold: _gate(name, Weights(match[fold], {}, {})) for fold in folds}
    rankings = [gates[trial.corpus].rank(_NO_QUERY, trial.measured) for trial in trials]
    closest = [np.argsort(-ranking.order)[:_CLOSEST] for ranking in rankings]
    examples = _examples(trials, [ranking.send for ranking in rankings], closest)
    topic = _topic(trials, [ranking.topic for ranking in rankings], folds)
    kind = KEYWORDS if name == KEYWORDS else "model"
    return {fold: Weights(match[fold], _send(examples, fold, kind), topic[fold]) for fold in folds}


def report(name: str, trials: Sequence[Trial], weights: Mapping[str | None, Weights]) -> None:
    gates = {fold: _gate(name, each) for fold, each in weights.items()}
    told = [(trial, *_told(gates.get(trial.corpus, gates[None]), trial)) for trial in trials]
    groups = {corpus: [corpus] for corpus in TUNING + HELD_OUT}
    for use, names in (("tuning", TUNING), ("held out", HELD_OUT)):
        groups[f"real, {use}"] = [each for each in names if each not in INVENTED]
        groups[f"invented, {use}"] = [each for each in names if each in INVENTED]
    rows = [
        [group, *(_cell(_among(told, names, [store], None)) for store in REPORTED)]
        for group, names in groups.items()
    ]
    title = f"{name}, each set left out: helped / noise / quiet, and reached by a note or a lead"
    table(title, ["Set", *REPORTED], rows)
    rows = [
        [use, off, store, fmean(not sent for _, sent, _ in some), fmean(not n for *_, n in some)]
        for use, names in (("tuning", TUNING + HISTORIES), ("held out", HELD_OUT))
        for off in ("chat", "other-repo")
        for store in ("few", "small, cued", "large, cued", "history")
        if (some := _among(told, names, [store], off))
    ]
    table("Silence", ["Sets", "Prompts", "Store", "No note", "No note or lead"], rows)


def regression(
    columns: np.ndarray, labels: np.ndarray, counts: np.ndarray, shrinkage: float = _SHRINKAGE
) -> tuple[np.ndarray, float]:
    """Logistic, by Newton's method: the weights and the bias."""
    middle = columns.mean(axis=0)
    inputs = np.column_stack([columns - middle, np.ones(len(labels))])
    weights = np.zeros(inputs.shape[1])
    for _ in range(9):
        chances = 1 / (1 + np.exp(-inputs @ weights))
        slope = inputs.T @ (counts * (labels - chances)) - shrinkage * weights
        curve = (inputs.T * (counts * chances * (1 - chances))) @ inputs
        weights += np.linalg.solve(curve + shrinkage * np.eye(len(weights)), slope)
    return weights[:-1], float(weights[-1] - weights[:-1] @ middle)


def _routine(sets: Sequence[Corpus], embedder: Embedder) -> dict[str | None, Direction]:
    """From the tasks that need no note: without each set in turn, and under None from all."""
    asked = [(c.name, t, query) for c in sets for t in c.queries for query in as_queries(t)]
    parts = [encode_query(query, embedder).parts[0] for *_, query in asked]
    meanings = np.array([meaning_of(part.vectors, part.emphasis) for part in parts])
    routine = np.array([not task["relevant"] for _, task, _ in asked])
    counts = 0.5 / np.where(routine, routine.mean(), 1 - routine.mean())
    found = {}
    for fold in (None, *(corpus.name for corpus in sets)):
        kept = [name != fold for name, *_ in asked]
        weights, bias = regression(meanings, routine, counts * kept, _ROUTINE_SHRINKAGE)
        found[fold] = Direction(bias=round(bias, 2), weights=weights.round(2).tolist())
    return found


def _send(examples: Examples, without: str | None, kind: str) -> dict[str, float]:
    """The bias, and then the weight of the store's size, are set to give the chosen noise."""
    weights, _ = examples.fit(without)
    real = examples.where(lambda trial: trial.corpus not in (without, *INVENTED))

    def among(stores: Sequence[str]) -> np.ndarray:
        return real & examples.where(lambda t: t.store in stores) & (examples.kinds != "stray")

    def least_odds(rows: np.ndarray, noise: float) -> float:
        odds = examples.columns[rows] @ weights
        order = np.argsort(-odds)
        wrong = np.isin(examples.kinds[rows][order], ["wrong", "unlabelled"])
        shares = wrong.cumsum() / np.arange(1, len(order) + 1)
        return odds[order][np.flatnonzero(shares <= noise).max()]

    bias = -least_odds(among(REPORTED[:2]), NOISE[kind])
    if (large := among(REPORTED[2:])).any():
        size = examples.names.index("large_store")
        short = -least_odds(large, LARGE_NOISE[kind]) - bias
        weights[size] += short / examples.columns[large, size].mean()
    return _table(examples.names, weights, bias)


def _topic(
    trials: Sequence[Trial], factors: Sequence[Factors], folds: Sequence[str | None]
) -> dict[str | None, dict[str, float]]:
    """From prompts on no project or on another, and tasks whose store holds a note for them."""
    columns = np.array([list(each.values()) for each in factors])
    spread, sets = columns.std(axis=0) + 1e-6, np.array([trial.corpus for trial in trials])
    counts = np.array([_STRAY_COSTS.get(trial.task.get("off"), 0.0) for trial in trials])
    counts *= [_HISTORY_COST if trial.store == "history" else 1 for trial in trials]
    own = np.array([hit(t.task, [each.id for each in t.measured.memories]) for t in trials])
    tables = {}
    for fold in folds:
        weights, bias = regression(columns / spread, own, (counts + own) * (sets != fold))
        tables[fold] = _table(list(factors[0]), weights / spread, bias)
    return tables


def _table(names: Sequence[str], weights: np.ndarray, bias: float) -> dict[str, float]:
    rounded = zip(["bias", *names], np.round([bias, *weights], 2).tolist(), strict=True)
    return {name: weight for name, weight in rounded if weight}


def _examples(
    trials: Sequence[Trial], factors: Sequence[Factors], rows: Sequence[np.ndarray] | None = None
) -> Examples:
    columns, kinds, owners = [], [], []
    for number, (trial, each) in enumerate(zip(trials, factors, strict=True)):
        memories = trial.measured.memories
        kept = rows[number] if rows else np.arange(len(memories))
        columns.append(np.stack(np.broadcast_arrays(*each.values()), axis=1)[kept])
        kinds += [_kind(trial, memories[at].id, memories[at].scope) for at in kept]
        owners += [number] * len(kept)
    joined = np.concatenate(columns)
    return Examples(list(factors[0]), joined, np.array(kinds), np.array(owners), trials)


def _kind(trial: Trial, key: str, corpus: str) -> str:
    if trial.task.get("off") in ("chat", "other-repo"):
        return "stray"
    if label := next((name for name in ("relevant", "harmless") if key in trial.task[name]), None):
        return label
    return "unlabelled" if corpus != trial.corpus or trial.store == "history" else "wrong"


def _borrows(name: str) -> bool:
    return name not in (KEYWORDS, DEFAULT_MODEL)


def _completed(name: str, own: Weights, default: Weights) -> Weights:
    return Weights(own.match, default.send, default.topic) if _borrows(name) else own


def _gate(name: str, weights: Weights) -> Gate:
    weights = _completed(name, weights, fitted()[DEFAULT_MODEL])
    return Gate(weights, weights if name == KEYWORDS else fitted()[KEYWORDS])


def _told(gate: Gate, trial: Trial) -> tuple[list[str], list[str]]:
    """The notes sent whole, and those sent or named."""
    judged = gate.verdicts(_NO_QUERY, trial.measured) if trial.measured else []
    sent = [each.memory.id for each in judged if each.relevant]
    return sent, sent + [each.memory.id for each in judged if each.lead]


def _among(
    told: Sequence[tuple], names: Sequence[str], stores: Sequence[str], off: str | None
) -> list[tuple[Row, list[str], list[str]]]:
    offs = [off] if off else [None, "same-project"]
    return [
        (trial.task, sent, named)
        for trial, sent, named in told
        if trial.corpus in names and trial.store in stores and trial.task.get("off") in offs
    ]


def _cell(told: Sequence[tuple[Row, list[str], list[str]]]) -> str | None:
    if not told:
        return None
    shares = corpora.helped_noise_quiet([(task, sent) for task, sent, _ in told])
    reached = fmean(hit(task, named) for task, _, named in told if task["relevant"])
    return " / ".join(f"{share:.2f}" for share in shares) + f", {reached:.2f}"


if __name__ == "__main__":
    main()
