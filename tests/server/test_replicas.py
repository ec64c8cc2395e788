"""Two replicas on one real PostgreSQL, and the faults that they must survive."""

import itertools
import socket
import threading
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, suppress

import httpx
import psutil
import pytest

from benchmarks.replicas import hand_off
from covey import Covey, CoveyError
from tests.support.claude import until
from tests.support.team import TeamServer


@pytest.fixture(params=["database_url"])
def replicas(request, tmp_path):
    url = request.getfixturevalue(request.param)
    servers = [TeamServer(tmp_path / name, database_url=url) for name in "ab"]
    with ExitStack() as stack, ThreadPoolExecutor() as pool:
        yield list(pool.map(stack.enter_context, servers))  # They migrate at the same time.


def clients(replicas):
    key = replicas[0].key("ada", "team:a")
    return [Covey(url=replica.url, api_key=key) for replica in replicas]


@pytest.mark.parametrize("replicas", ["database_url", "bounced_url"], indirect=True)
def test_what_one_replica_acknowledged_the_other_serves_at_once(replicas):
    assert hand_off(clients(replicas), rounds=80, writers=4) == 0


@pytest.mark.usefixtures("cold_starts")
def test_revocation_and_review_on_the_database_hold_on_every_replica(replicas, covey):
    bot = replicas[0].key("bot", "team:a", quarantine=True)
    waiting = replicas[0].call(bot, "write", text="Deploys go out on Tuesdays")
    env = {"COVEY_DATABASE_URL": replicas[0].database_url}

    covey("review", "approve", waiting["id"], env=env)
    packs = [replica.call(bot, "pack", query="deploys on Tuesdays") for replica in replicas]
    assert packs[0] == packs[1]
    assert packs[0]["memories"][0]["id"] == waiting["id"]
    covey("keys", "revoke", "bot", env=env)
    assert [each.request(bot, "GET", "/v1/events").status_code for each in replicas] == [401, 401]


def test_each_acknowledged_write_is_there_once_through_kills_and_restarts(replicas, postgres):
    both, acknowledged, stop = clients(replicas), {}, threading.Event()
    numbers = itertools.count()

    def write():
        while not stop.is_set():
            name = f"fact-{next(numbers)}"
            for client in itertools.cycle(both):  # As a load balancer would.
                try:
                    acknowledged[name] = client.write(name, key=name, idempotency_key=name).id
                    break
                except CoveyError as error:
                    if not error.code.startswith("server_"):
                        raise

    def go_on():
        goal = len(acknowledged) + 20
        until(lambda: len(acknowledged) > goal or any(w.done() for w in writers), "more writes")

    with ThreadPoolExecutor() as pool:
        writers = [pool.submit(write) for _ in range(4)]
        try:
            for fault in (
                replicas[0].kill,
                postgres.drop_connections,
                lambda: postgres.restart(crash=True),
            ):
                go_on()
                fault()
            go_on()
        finally:
            stop.set()
    assert [writer.result() for writer in writers] == [None] * 4

    stored = both[1].list(status="all", limit=100_000).memories
    assert sorted((each.text, each.id) for each in stored) == sorted(acknowledged.items())
    assert sorted(each.seq for each in stored) == list(range(1, len(stored) + 1))


def test_a_write_whose_answer_was_lost_is_sent_again_and_stored_once(server):
    key, lost = server.key("lossy", "team:lossy"), []

    def relay(listener):
        for drop in (True, False):
            with (
                listener.accept()[0] as client,
                socket.create_connection(("127.0.0.1", server.port)) as upstream,
            ):
                request = b""
                while not request.endswith(b"}"):
                    request += client.recv(2**16)
                upstream.sendall(request)
                answer = b""
                while not answer.endswith(b"}"):
                    answer += upstream.recv(2**16)
                with suppress(OSError):
                    lost.append(answer) if drop else client.sendall(answer)

    with socket.create_server(("127.0.0.1", 0)) as listener:
        threading.Thread(target=relay, args=(listener,), daemon=True).start()
        url = f"http://127.0.0.1:{listener.getsockname()[1]}"
        done = Covey(url=url, api_key=key).write("Use pnpm")

    assert done.id.encode() in lost[0]
    events = server.request(key, "GET", "/v1/events").json()["events"]
    assert [event["type"] for event in events] == ["created"]


@pytest.mark.usefixtures("cold_starts")
def test_workers_share_a_port_a_store_and_their_counts_and_end_with_the_server(tmp_path):
    with TeamServer(tmp_path / "server", "--workers", "2") as server:
        key, first = server.key("ada", "team:a"), psutil.Process(server.process.pid)
        server.call(key, "write", text="Deploys go out on Tuesdays")
        first.suspend()  # So only the other one can answer a new connection.
        with Covey(url=server.url, api_key=key) as memory:
            httpx.get(f"{server.url}/healthz", timeout=120, trust_env=False)
            assert memory.write("Deploys go out on Tuesdays").outcome == "confirmed"
        counts = httpx.get(f"{server.url}/metrics", trust_env=False).text
        assert 'route="/v1/operations/{name}",status="200"} 2.0' in counts
    until(lambda: socket.socket().connect_ex(("127.0.0.1", server.port)), "the port to be free")
