"""The team server's doors, through real HTTP and real clients."""

import asyncio
import http.client
import json
import re
import secrets
from contextlib import closing
from datetime import UTC, datetime, timedelta

import httpx
import httpx2
import pytest
from mcp import Client
from mcp.client.streamable_http import streamable_http_client

from covey import AsyncCovey, Covey, CoveyError
from covey.model import timestamp
from tests.support.team import TeamServer

AUTH = "Auth flow moved to v2"


@pytest.fixture
def scope():
    return f"team:{secrets.token_hex(4)}"


@pytest.fixture
def key(server, scope):
    return server.key(scope[5:], scope)


def test_the_python_client_works_against_a_server_and_starts_no_daemon(server, key, scope, home):
    with Covey(url=f"{server.url}/", api_key=key, agent="researcher") as memory:
        first = memory.write("Auth flow is v1", key="auth")
        done = memory.write(AUTH, why="PR 42 merged", key="auth")
        many = memory.write_many([{"text": "Deploys go out on Tuesdays"}, {"text": AUTH}])

        assert (done.outcome, done.related) == ("superseded", (first.id,))
        assert [each.outcome for each in many] == ["created", "confirmed"]
        assert AUTH in memory.pack("anything", min_seq=first.seq).text
        [found, *_] = memory.search("auth").memories
        assert (found.scope, found.agent, found.api_key) == (scope, "researcher", scope[5:])
        assert memory.forget(done.id, purge=True).status == "forgotten"
        assert memory.show(done.id).text == ""
    twin = AsyncCovey(url=server.url, api_key=key)
    assert len(asyncio.run(twin.list()).memories) == 1
    assert not home.exists()


def test_a_real_mcp_client_writes_and_packs_over_http(server, key):
    async def session():
        async with httpx2.AsyncClient(headers={"Authorization": f"Bearer {key}"}) as http:
            transport = streamable_http_client(f"{server.url}/mcp?agent=scout", http_client=http)
            async with Client(transport) as client:
                await client.call_tool("write", {"text": AUTH})
                return (await client.call_tool("pack", {"query": "auth flow"})).structured_content

    [memory] = asyncio.run(session())["memories"]
    assert (memory["text"], memory["agent"]) == (AUTH, "scout")


@pytest.mark.parametrize(
    ("request_line", "options", "status", "code"),
    [
        ("POST /v1/memories", {"content": b'{"text": '}, 400, "invalid_json"),
        ("POST /v1/memories", {"content": b'{"text": "caf\xe9"}'}, 400, "invalid_json"),
        ("POST /v1/memories", {"content": b'{"a":' + b"[" * 99_999}, 400, "invalid_json"),
        ("POST /v1/memories", {"json": ["text"]}, 400, "invalid_json"),
        ("POST /v1/memories", {"json": {}}, 400, "invalid_argument"),
        ("POST /v1/memories", {"json": {"text": " "}}, 400, "empty_text"),
        ("POST /v1/memories", {"json": {"text": "A", "api_key": "ada"}}, 400, "unknown_option"),
        ("POST /v1/memories", {"json": {"text": "A", "scope": "team:*"}}, 400, "invalid_scope"),
        ("POST /v1/memories", {"json": {"text": "word " * 5000}}, 413, "too_large"),
        ("POST /v1/memories", {"content": b" " * 500_001}, 413, "too_large"),
        ("POST /v1/pack", {"content": [b" " * 300_000] * 2}, 413, "too_large"),
        ("POST /v1/pack", {"json": {"query": "", "min_seq": 10**30}}, 400, "min_seq_out_of_range"),
        ("POST /mcp", {"headers": {"Origin": "https://elsewhere.example"}}, 403, "forbidden"),
        ("GET /v1/events?after=-1", {}, 400, "invalid_argument"),
        ("GET /v1/memories/%00", {}, 404, "not_found"),
        ("GET /v1/nothing", {}, 404, "not_found"),
        ("PUT /v1/pack", {}, 405, "method_not_allowed"),
        ("POST /v1/operations/import", {"json": {"paths": ["."]}}, 404, "unknown_operation"),
    ],
)
def test_every_failure_is_a_code_and_a_message(server, key, request_line, options, status, code):
    response = server.request(key, *request_line.split(), **options)

    assert (response.status_code, response.json()["code"]) == (status, code)
    assert response.json().keys() == {"code", "message"}
    assert server.call(key, "list")["memories"] == []


def test_a_request_that_is_sent_again_is_stored_once(server, key):
    def send(path, **body):
        return server.request(key, "POST", path, {"Idempotency-Key": "r1"}, json=body).json()

    assert send("/v1/memories", text=AUTH) == send("/v1/memories", text=AUTH)
    batch = {"memories": [{"text": "Use pnpm"}, {"text": "Deploys go out on Tuesdays"}]}
    assert send("/v1/operations/write_many", **batch) == send("/v1/operations/write_many", **batch)
    assert len(server.request(key, "GET", "/v1/events").json()["events"]) == 3


def test_a_key_with_only_patterns_must_name_where_it_writes_and_reads_them_all(server):
    memory = Covey(url=server.url, api_key=server.key("wide", "wide:*"))
    with pytest.raises(CoveyError, match=r"wide:\*") as refusal:
        memory.write(AUTH)
    for scope in ("wide:a", "wide:b"):
        memory.write(AUTH, scope=scope)

    assert refusal.value.code == "scope_required"
    assert {each.scope for each in memory.search("auth").memories} == {"wide:a", "wide:b"}


def test_a_key_over_its_rate_gets_429_and_others_do_not(tmp_path):
    with TeamServer(tmp_path / "server", "--rate", 0.01) as server:
        busy, calm = server.key("busy", "team:a"), server.key("calm", "team:a")
        first, second, other = (server.request(k, "GET", "/v1/events") for k in (busy, busy, calm))

    assert [each.status_code for each in (first, second, other)] == [200, 429, 200]
    assert (second.json()["code"], second.headers["Retry-After"]) == ("rate_limited", "1")


@pytest.mark.parametrize("ending", ["revoked", "expired"])
def test_a_stream_carries_only_readable_events_and_ends_with_its_key(server, key, scope, ending):
    other = server.key(f"other-{ending}", "team:other")
    before = server.call(key, "write", text="Use pnpm")
    until = timestamp(datetime.now(UTC) + timedelta(seconds=3)) if ending == "expired" else None
    listener = server.key(ending, read=[scope], expires_at=until)
    headers = {"Authorization": f"Bearer {listener}", "Accept": "text/event-stream"}
    with httpx.stream("GET", f"{server.url}/v1/events", headers=headers, timeout=30) as stream:
        data = (json.loads(line[5:]) for line in stream.iter_lines() if line.startswith("data:"))
        assert next(data)["memory_id"] == before["id"]
        server.call(other, "write", text=AUTH)
        after = server.call(key, "write", text=AUTH)
        event = next(data)
        assert (event["seq"], AUTH in str(event)) == (after["seq"], False)
        if ending == "revoked":
            server.revoke(ending)
            server.call(key, "write", text="Written after the revocation")
        assert [last.get("code") for last in data] == ["unauthorized"]


def test_the_feed_is_read_in_pages(server, key):
    written = server.call(key, "write_many", memories=[{"text": f"Fact {n}"} for n in range(5)])
    seen, page = [], {"seq": 0, "more": True}
    while page["more"]:
        page = server.request(key, "GET", f"/v1/events?after={page['seq']}&limit=2").json()
        seen += [event["seq"] for event in page["events"] if event["type"] == "created"]
    assert seen == [each["seq"] for each in written]


def test_metrics_and_the_log_name_no_scope_key_or_id(server, key, scope):
    done = server.call(key, "write", text=AUTH)
    for path in (f"/v1/memories/{done['id']}?scope={scope}", f"/{done['id']}"):
        server.request(key, "GET", path)
    metrics = server.request(None, "GET", "/metrics").text

    assert 'covey_requests_total{route="/v1/memories/{id}",status="200"}' in metrics
    assert not [word for word in (scope[5:], key, done["id"]) if word in metrics + server.log]


def test_a_large_body_is_not_waited_for_without_a_valid_key(server):
    with closing(http.client.HTTPConnection("127.0.0.1", server.port, timeout=30)) as connection:
        connection.request("POST", "/v1/memories", headers={"Content-Length": "400000"})
        assert connection.getresponse().status == 401


def test_metrics_count_what_waits_for_the_model(tmp_path):
    with TeamServer(tmp_path / "server") as server:  # It has no model.
        server.call(server.key("ada", "team:a"), "write", text=AUTH)
        assert "\ncovey_unembedded 1.0\n" in server.request(None, "GET", "/metrics").text


def test_openapi_describes_the_arguments_and_every_reference_resolves(server):
    response = server.request(None, "GET", "/openapi.json")
    schemas = response.json()["components"]["schemas"]

    assert {"text", "why", "supersedes"} <= schemas["write"]["properties"].keys()
    assert set(re.findall(r'"#/components/schemas/(\w+)"', response.text)) <= schemas.keys()


def test_the_servers_own_fault_is_503_and_names_no_path(tmp_path):
    with TeamServer(tmp_path / "server") as server:
        key = server.key("ada", "team:a")
        server.call(key, "list")
        (server.home / "config.toml").write_text("budget = ", encoding="utf-8")
        response = server.request(key, "GET", "/v1/memories")

    assert (response.status_code, response.json()["code"]) == (503, "server_unavailable")
    assert "config.toml" in server.log
    assert "config.toml" not in response.text


def test_a_port_in_use_and_a_server_that_is_away_are_said_plainly(covey, tmp_path):
    with TeamServer(tmp_path / "server") as server:
        assert covey("serve", "--port", server.port, fails=True)["code"] == "address_unavailable"
    with pytest.raises(CoveyError, match=server.url) as failure:
        Covey(url=server.url, api_key="any").write(AUTH)
    assert failure.value.code == "server_unreachable"
