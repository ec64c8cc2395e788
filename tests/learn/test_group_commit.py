"""Writers that wait share a commit, and a batch ends as its writes would one by one."""

import json
import threading
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing
from dataclasses import replace

import pytest

from covey.learn.group_commit import GroupCommit
from covey.model import CoveyError
from covey.store.driver import busy
from tests.learn.notebook import Notebook, entry
from tests.learn.test_comparison import OWN_PAIRS


def behind_a_slow_commit(commit, *calls):
    """Each call's future, and the groups that were tried after the one that held them up."""
    tried, go = [], threading.Event()

    def recorded(items):
        if items == ["slow"]:
            assert go.wait(30)
            return items
        tried.append(list(items))
        return commit(items)

    together, futures, deadline = GroupCommit(recorded), [], time.monotonic() + 30
    with ThreadPoolExecutor(len(calls) + 1) as pool:
        for items in (["slow"], *calls):
            futures.append(pool.submit(together, items))
            while len(together._line) < len(futures):
                assert time.monotonic() < deadline
                time.sleep(0.001)
        go.set()
    return futures[1:], tried


def test_those_who_wait_share_one_commit_and_each_gets_its_own_results():
    futures, tried = behind_a_slow_commit(lambda items: [-each for each in items], [1, 2], [3], [4])
    assert tried == [[1, 2, 3, 4]]
    assert [each.result() for each in futures] == [[-1, -2], [-3], [-4]]


def test_one_bad_write_fails_alone():
    futures, _ = behind_a_slow_commit(lambda items: [6 // each for each in items], [1], [2, 0], [3])
    assert (futures[0].result(), futures[2].result()) == ([6], [2])
    assert isinstance(futures[1].exception(), ZeroDivisionError)


def test_a_fault_of_the_store_fails_all_without_a_try_for_each():
    def refuse(_):
        raise busy()

    futures, tried = behind_a_slow_commit(refuse, [1], [2])
    assert tried == [[1, 2]]
    for future in futures:
        with pytest.raises(CoveyError):
            future.result()


def test_a_batch_ends_as_its_writes_do_one_by_one(home, no_model, url):
    pairs = [json.loads(line) for line in OWN_PAIRS.read_bytes().splitlines()[::5]]
    drafts = [{"text": pair[side]} for side in ("old", "new") for pair in pairs] + [
        {"text": "The queue is Redis", "key": "queue", "idempotency_key": "a"},
        {"text": "The queue is SQS", "key": "queue"},
        {"text": "The queue is Redis", "key": "queue", "idempotency_key": "a"},
        {"text": "The queue is SQS", "why": "it is managed"},
    ]

    def entries(scope):
        return [replace(entry(**each, scope=scope), embed_later=True) for each in drafts]

    with closing(Notebook(home, url)) as book:
        together = book.writer.admit(entries("team:batch"))
        apart = [book.writer.admit([each])[0] for each in entries("team:single")]
        assert book.active("team:batch") == book.active("team:single")
    outcomes = [each.outcome for each in together]
    assert outcomes == [each.outcome for each in apart]
    assert set(outcomes) == {"created", "confirmed", "conflict", "superseded"}
