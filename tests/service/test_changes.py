"""Undo, steps of many, stale views, guards, uses and endings, through the operations."""

from contextlib import closing

import pytest

from covey.model import Caller, CoveyError, Draft, Source
from covey.operations.upkeep import retire_expired
from covey.service import Service
from covey.service.amendments import note_use
from tests.learn.notebook import all_bytes

pytestmark = pytest.mark.usefixtures("no_model")
PORTS = [f"The API listens on port {port}." for port in (8080, 9090, 7070)]


@pytest.fixture(params=[None, "database_url"], ids=["sqlite", "postgres"])
def service(request, home):
    with closing(Service(home, request.param and request.getfixturevalue(request.param))) as made:
        yield made


def texts(ask, **filters):
    return sorted(memory.text for memory in ask("list", **filters).memories)


def refused(ask, operation, **arguments):
    with pytest.raises(CoveyError) as caught:
        ask(operation, **arguments)
    return caught.value


@pytest.fixture
def ctx(service, project):
    return service.context(Caller(folder=str(project), person="ada"))


def test_undo_walks_back_through_a_forget_a_pin_and_a_correction(ask):
    old = ask("write", text=PORTS[0], when="starting the API")
    new = ask("write", text="The API has no port", supersedes=old.id)
    ask("pin", id=new.id)
    ask("forget", id=new.id)
    assert new.id in refused(ask, "undo", ids=[old.id]).message

    ask("undo", ids=[new.id])
    shown = ask("show", id=new.id)
    assert (shown.status, shown.pinned, shown.when) == ("active", True, "starting the API")
    ask("undo", ids=[new.id])
    assert not ask("show", id=new.id).pinned
    ask("undo", ids=[new.id])
    assert [each.id for each in ask("search", query="API port").memories] == [old.id]
    assert ask("show", id=new.id).superseded_by == old.id
    assert not ask("show", id=old.id).undoable
    assert refused(ask, "undo", ids=[old.id]).code == "nothing_to_undo"


@pytest.mark.parametrize("verdict", ["approve", "reject", "keep"])
def test_a_verdict_on_one_pair_spares_the_rest_and_is_undone_whole(ask, verdict):
    first, second, third = (ask("write", text=text, pinned="8" in text).id for text in PORTS)

    def state():
        return {m.id: (set(m.conflicts), m.pinned) for m in ask("list").memories}

    before = state()
    assert before[third][0] == {first, second}
    ask("settle", id=third, verdict=verdict, other=first)
    assert second in state()
    assert (third in state()[second][0]) == (verdict != "reject")
    ask("undo", ids=[third])
    assert state() == before


def test_an_approval_from_quarantine_is_undone_with_what_it_replaced(ask, home):
    (home / "config.toml").parent.mkdir(exist_ok=True)
    (home / "config.toml").write_text('[agents.web]\nwrite = "quarantine"', encoding="utf-8")
    ask("write", text=PORTS[0], key="port")
    held = ask("write", {"agent": "web"}, text=PORTS[1], key="port")
    step = ask("change_many", action="approve", author="web")
    assert texts(ask) == [PORTS[1]]
    assert refused(ask, "undo", by={"agent": "web"}, ids=step.undo).code == "forbidden"
    ask("undo", ids=step.undo)
    assert (texts(ask), ask("show", id=held.id).status) == ([PORTS[0]], "quarantined")


def test_one_undo_takes_back_a_step_of_many_but_not_what_was_purged_or_replaced(ask):
    ids = [ask("write", text=f"Fact {k}", key=k, kind="Dead End").id for k in "abcd"]
    ask("write", text="Stays")
    assert len(ask("change_many", action="forget", kind="DEAD-END", dry_run=True).memories) == 4
    ask("change_many", action="forget", kind="DEAD-END")
    assert texts(ask) == ["Stays"]
    ask("forget", id=ids[0], purge=True)
    ask("write", text="Fact b again", key="b")
    undone = ask("undo", ids=ids[2:])
    assert texts(ask) == ["Fact b again", "Fact c", "Fact d", "Stays"]
    assert [left.id for left in undone.left] == [ids[1]]
    assert "final" in refused(ask, "undo", ids=ids[:1]).message


def test_a_step_needs_ids_or_a_filter_that_is_known(ask):
    ask("write", text="Stays")
    assert refused(ask, "change_many", action="forget", kind="").code == "invalid_argument"
    assert refused(ask, "change_many", action="forget", knid="x").code == "unknown_option"
    assert refused(ask, "change_many", action="forget", older_than="soon").code == "invalid_time"
    assert texts(ask) == ["Stays"]


def test_a_removed_source_says_what_stayed_and_comes_back(ask, ctx):
    drafts = [Draft(text=text, source=Source(uri="a.md")) for text in ("Use tabs", "Ship daily")]
    tabs, daily = (each.id for each in ctx.write(drafts, explicit=False))
    ask("write", {"person": "ben"}, text="Use tabs")
    removed = ctx.writer(ctx.write_scope).withdraw([tabs, daily], ctx.caller)
    assert [left.id for left in removed.left] == [tabs]
    ask("undo", ids=[daily])
    assert ask("write", text="Ship daily").id == daily


def test_filters_narrow_a_list(ask):
    ask("write", text="Old", at="2020-01-01", files=["src/Billing/tax.py"])
    ask("feedback", id=ask("write", {"person": "ben"}, text="New").id, verdict="helped")
    old = ({"older_than": "30d"}, {"file": "billing/"}, {"use": "unused"}, {"author": "ada"})
    assert [texts(ask, **filters) for filters in old] == [["Old"]] * 4
    assert texts(ask, newer_than="2021-01-01", use="used") == ["New"]
    page = ask("list", limit=1, offset=1)
    assert (page.total, page.memories[0].text) == (2, "Old")


def test_a_conversation_is_purged_whole(ask, service, project, home):
    for session, word in (("one", "zebra"), ("two", "heron")):
        talk = service.context(Caller(folder=str(project), session=session))
        talk.write([Draft(text=f"User: {word}", tier="episode"), Draft(text=f"A {word} note")])
    assert (ask("status")["episodes"], len(texts(ask))) == (2, 2)
    ask("change_many", action="purge", session="one")
    assert texts(ask, tier="all") == ["A heron note", "User: heron"]
    assert b"zebra" not in all_bytes(home)


def test_a_change_from_a_stale_view_is_refused_but_a_vote_is_no_change(ask):
    seen = ask("write", text=PORTS[0])
    ask("feedback", id=seen.id, verdict="helped")
    newer = ask("correct", id=seen.id, text=PORTS[1], expected_seq=seen.seq)
    for operation, more in (("correct", {"text": PORTS[2]}), ("forget", {})):
        error = refused(ask, operation, id=seen.id, expected_seq=seen.seq, **more)
        assert (error.status, newer.id in error.message) == (409, True)
    assert texts(ask) == [PORTS[1]]


def test_a_correction_replaces_what_it_is_given_and_keeps_the_rest(ask, ctx):
    source = Source(type="document", uri="a.md")
    fields = {"tier": "passage", "heading": "Ports", "source": source, "when": "deploying"}
    (old,) = ctx.write([Draft(text=PORTS[0], files=("gone.py",), why="It must", **fields)])
    new = ask("show", id=ask("correct", id=old.id, files=[], when="").id)
    assert (new.files, new.when, new.supersedes) == ((), None, old.id)
    assert (new.tier, new.heading, new.source, new.why) == ("passage", "Ports", source, "It must")


def test_a_purge_clears_earlier_versions_and_spares_the_one_in_use(ask, home):
    first = ask("write", text="The zebra code opens the vault", topic="vault")
    second = ask("correct", id=first.id, text="The zebra code opened the vault")
    third = ask("correct", id=second.id, text="A heron guards the vault")
    ask("forget", id=first.id, purge=True)
    assert b"zebra" not in all_bytes(home)
    assert refused(ask, "undo", ids=[third.id]).code == "cannot_undo"
    ask("forget", id=ask("correct", id=third.id, text="Ask Ada").id, purge=True)
    assert b"heron" not in all_bytes(home)


def test_only_a_person_sets_a_guard_and_a_correction_keeps_it(ask):
    note = ask("write", text="Never edit the lock file", files=["uv.lock"]).id
    ask("guard", id=note)
    for by in ({"agent": "Explore"}, {"session": "s1"}):
        for operation, arguments in (("unguard", {"id": note}), ("undo", {"ids": [note]})):
            assert refused(ask, operation, by=by, **arguments).code == "forbidden"
    assert refused(ask, "guard", id=note, files=["[z-a]"]).code == "invalid_pattern"
    ask("write", text="Run uv lock instead", supersedes=note)
    (guarded,) = ask("list", guarded=True).memories
    assert (guarded.guard.files, ask("status")["guards"]) == (("uv.lock",), 1)


def test_a_use_counts_once_for_each_agent_and_its_task_finds_the_note(ask, ctx):
    note = ask("write", text="Workers cache the locale").id
    for _ in range(2):
        note_use(ctx, ctx.get(note), "invoices show the wrong currency")
    shown = ask("show", id=note)
    assert (shown.uses, len(shown.cues), len(shown.history)) == (1, 1, 2)


def test_an_expired_note_is_listed_and_never_sent_until_it_is_retired(ask, service):
    ended = ask("write", text="Staging is down", at="2020-01-01", expires="3 days", pinned=True)
    lasting = ask("write", text="Staging is down for EU users", expires="12h")
    assert ask("show", id=ended.id).expires == "2020-01-04T00:00:00.000Z"
    packed = ask("pack", query="Is staging down?", min_seq=[ended.seq, lasting.seq])
    assert [each.id for each in packed.memories] == [lasting.id]
    assert (packed.omitted[0].reason, len(texts(ask))) == ("expired", 2)
    retire_expired(service)
    assert texts(ask, status="forgotten") == ["Staging is down"]
    assert "3d" in refused(ask, "write", text="Later", expires="soon").message
    friday = ask("write", text="Later", at="2026-03-11", expires="Friday")
    assert ask("show", id=friday.id).expires.startswith("2026-03-13T23:59")
