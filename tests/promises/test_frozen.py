"""What users stored with a release opens, whole, in every later one."""

import json
import shutil
from itertools import repeat

import pytest

from covey import settings
from covey.access import Keys
from covey.integrations.langgraph import CoveyStore
from covey.model import Caller, Draft
from tests.promises.freeze import CODE, FROZEN, ITEM, PURGED, REMOTE, SAID
from tests.support.sandbox import commit, git, run_covey

FORMAT_1 = ("1", "25d1fea")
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


def is_within(old, new, but=()):
    """A later version may add fields."""
    if isinstance(old, dict):
        names = old.keys() - but
        return all(name in new and is_within(old[name], new[name], but) for name in names)
    if isinstance(old, list):
        return len(old) == len(new) and all(map(is_within, old, new, repeat(but)))
    return old == new


def assert_whole(frozen, clone, but=()):
    then = memories((frozen / "export.jsonl").read_text(encoding="utf-8"))
    now = memories(run_covey("export", cwd=clone).stdout)
    assert {row["status"] for row in then.values()} >= {"superseded", "quarantined", "forgotten"}
    assert now.keys() == then.keys()
    assert [id_ for id_ in then if not is_within(then[id_], now[id_], but)] == []


def test_the_store_opens_with_every_memory_and_its_history(frozen, restored, clone, covey):
    assert_whole(frozen, clone)
    (note,) = covey("pack", "What is the HTTP_TIMEOUT?")["memories"]
    assert (note["freshness"], note["confirmations"], note["helped"]) == ("fresh", 1, 1)
    assert CoveyStore().get(*ITEM[:2]).value == ITEM[2]


def test_a_conversation_that_it_kept_is_recalled(frozen, restored, clone, covey):
    kept = SAID[1] in (frozen / "export.jsonl").read_text(encoding="utf-8")
    assert kept == (frozen.name not in FORMAT_1)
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
    # Only a person sets a guard, and episodes are numbered after the notes.
    assert_whole(frozen, clone, but=() if frozen.name in FORMAT_1 else ("guard", "seq"))


def test_the_shared_notes_come_in(frozen, clone, covey):
    shutil.copytree(frozen / "shared", clone / ".covey")
    covey("import", ".covey")
    texts = {memory["text"] for memory in covey("list")["memories"]}
    assert texts >= {"HTTP_TIMEOUT is 30 seconds", "Auth flow moved to v2"}


def test_the_settings_mean_the_same(frozen, restored, home):
    loaded = settings.load(home).settings
    assert (loaded.budget, loaded.scopes[1], loaded.llm.model) == (500, "team:platform", "local")
    assert loaded.agents["web-researcher"].write == "quarantine"
