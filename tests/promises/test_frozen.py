"""What users stored with a release opens, whole, in every later one."""

import json
import shutil

import pytest

from covey import settings
from covey.access import Keys
from covey.integrations.langgraph import CoveyStore
from covey.model import Caller, Draft
from tests.promises.freeze import CODE, FROZEN, ITEM, PURGED, REMOTE, SAID
from tests.support.sandbox import commit, git, run_covey

pytestmark = pytest.mark.parametrize("frozen", sorted(FROZEN.iterdir()), ids=lambda path: path.name)


@pytest.fixture
def clone(project):
    """Another clone of the repository that the frozen memories are about."""
    commit(project, CODE)
    git(project, "remote", "add", "origin", REMOTE)
    return project


@pytest.fixture
def restored(frozen, home, clone):
    home.mkdir()
    for name in ("memory.db", "config.toml"):
        shutil.copy(frozen / name, home)


def memories(export):
    return {row["id"]: row for row in map(json.loads, export.splitlines()) if "id" in row}


def is_within(old, new):
    """A later version may add fields."""
    if isinstance(old, dict):
        return all(name in new and is_within(value, new[name]) for name, value in old.items())
    if isinstance(old, list):
        return len(old) == len(new) and all(map(is_within, old, new))
    return old == new


def assert_whole(frozen, clone, **instead):
    then = memories((frozen / "export.jsonl").read_text(encoding="utf-8"))
    then = {id_: row | {k: v for k, v in instead.items() if k in row} for id_, row in then.items()}
    now = memories(run_covey("export", cwd=clone).stdout)
    assert {row["status"] for row in then.values()} >= {"superseded", "quarantined", "forgotten"}
    assert now.keys() == then.keys()
    assert [id_ for id_ in then if not is_within(then[id_], now[id_])] == []


def test_the_store_opens_with_every_memory_and_its_history(frozen, restored, clone, covey):
    assert_whole(frozen, clone)
    (note,) = covey("pack", "What is the HTTP_TIMEOUT?")["memories"]
    assert (note["freshness"], note["confirmations"], note["helped"]) == ("fresh", 1, 1)
    assert CoveyStore().get(*ITEM[:2]).value == ITEM[2]


def test_a_conversation_that_it_kept_is_recalled(frozen, restored, clone, covey):
    kept = SAID[1] in (frozen / "export.jsonl").read_text(encoding="utf-8")
    assert kept == (frozen.name not in ("1", "25d1fea"))
    assert kept == (SAID[1] in covey("pack", "When are abandoned carts cleared out?")["text"])


def test_the_stores_keys_retries_and_purges_still_hold(frozen, restored, service, clone):
    key = "".join(json.loads((frozen / "key.json").read_bytes()))
    assert Keys(service.local.store).authenticate(key).read == ("team:*",)
    ctx, head = service.context(Caller(folder=str(clone))), service.local.store.head()
    assert ctx.write([Draft(text=PURGED)], explicit=False) == [None]
    (retried,) = ctx.write([Draft(text="Auth flow moved to v2", idempotency_key="once")])
    assert (retried.outcome, service.local.store.head()) == ("superseded", head)


def test_the_export_comes_in_whole(frozen, clone, covey):
    covey("import", frozen / "export.jsonl")
    assert_whole(frozen, clone, guard=None)  # Only a person sets one.


def test_the_shared_notes_come_in(frozen, clone, covey):
    shutil.copytree(frozen / "shared", clone / ".covey")
    covey("import", ".covey")
    texts = {memory["text"] for memory in covey("list")["memories"]}
    assert texts >= {"HTTP_TIMEOUT is 30 seconds", "Auth flow moved to v2"}


def test_the_settings_mean_the_same(frozen, restored, home):
    loaded = settings.load(home).settings
    assert (loaded.budget, loaded.scopes[1], loaded.llm.model) == (500, "team:platform", "local")
    assert loaded.agents["web-researcher"].write == "quarantine"
