"""A write is acknowledged before the model has read it."""

from covey.access import Rights
from covey.model import Caller


def test_the_repeat_check_and_a_read_by_meaning_do_not_wait_for_the_chore(model, service, ask):
    service.runs_chores = True  # and yet none runs, so only the reader can embed
    texts = ["The API listens on port 8080", "Automobiles are parked behind the warehouse"]
    port, cars = ask("write_many", memories=[{"text": text} for text in texts])
    assert ask("write", text="On port 8080 the API listens").id == port.id
    assert ask("write", text="The API listens on port 9090").outcome == "conflict"
    assert ask("status")["unindexed"] == 3

    assert ask("search", query="car storage location").memories[0].id == cars.id
    assert ask("status")["unindexed"] == 0


def test_a_servers_reader_embeds_a_few_that_wait_but_leaves_a_long_queue_to_the_chore(
    model, service
):
    service.runs_chores = True
    ctx = service.context(Caller(api_key="ada", scopes=("team:a",)), rights=Rights())
    cars = ctx.call("write", {"text": "Automobiles are parked behind the warehouse"})
    assert ctx.call("search", {"query": "car storage location"}).memories[0].id == cars.id
    assert service.local.index.status().pending == 0

    queues = [ctx.call("write", {"text": f"Queue q{n}x drains hourly"}) for n in range(8)]
    assert ctx.call("search", {"query": "q0x"}).memories[0].id == queues[0].id
    assert service.local.index.status().pending == 8
