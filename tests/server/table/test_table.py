"""Every route, operation and tool of the team server, against every kind of key."""

import importlib
import itertools
from pathlib import Path

import pytest
from fastapi.routing import iter_route_contexts

from covey.server.app import create_app
from covey.service.registry import served
from tests.server.table.row import INVALID, KEYS, READERS, SCOPE, SECRET
from tests.support.oauth import PUBLIC_URL
from tests.support.team import TeamServer

ROWS = [
    row
    for path in sorted(Path(__file__).parent.glob("rows_*.py"))
    for row in importlib.import_module(f"tests.server.table.{path.stem}").ROWS
]
TOOL_ERRORS = {"scope_required": 400, "forbidden": 403, "not_found": 404}
_numbers = itertools.count()


@pytest.fixture(scope="module", params=["sqlite", "postgres"])
def team(request, tmp_path_factory):
    url = None
    if request.param == "postgres":
        postgres = request.getfixturevalue("postgres")
        name = f"access_table_{next(_numbers)}"  # A worker may come back to this module.
        postgres.run(f"CREATE DATABASE {name}")
        url = postgres.url(name)
    options = ("--lore", "--public-url", PUBLIC_URL)
    with TeamServer(tmp_path_factory.mktemp("server"), *options, database_url=url) as server:
        keys = {kind: server.key(kind, **grants) for kind, grants in KEYS.items() if grants}
        server.revoke("revoked")
        keys |= {"forged": keys["admin"][:-1] + "x", "absent": None}
        owners = {
            "active": server.key("owner", SCOPE),
            "quarantined": server.key("stranger", SCOPE, quarantine=True),
        }
        yield server, keys, owners


def status_of(row, response):
    if row.covers.startswith("tool ") and response.status_code == 200:
        result = response.json()["result"]
        return TOOL_ERRORS[result["structuredContent"]["code"]] if result["isError"] else 200
    return response.status_code


@pytest.mark.parametrize("row", ROWS, ids=[row.covers for row in ROWS])
def test_each_key_gets_what_its_grants_allow_and_no_more(team, row):
    server, keys, owners = team

    def changed_since(made):
        feed = server.request(keys["admin"], "GET", f"/v1/events?after={made['seq']}").json()
        return feed["seq"] != made["seq"]

    made, statuses = None, {}
    for kind in KEYS:
        if made is None:
            note = {"text": f"{SECRET} {next(_numbers)}", "key": f"fact {next(_numbers)}"}
            made = server.call(owners[row.status], "write", **note)
        response = row.send(server, keys[kind], made["id"])
        statuses[kind] = status_of(row, response)
        refused = statuses[kind] >= 400
        assert not (refused and changed_since(made)), f"a refusal of {kind} changed the store"
        if kind not in READERS:
            assert "zebra" not in response.text, kind
            assert statuses[kind] in (401, 404) or made["id"] not in response.text, kind
        if kind in INVALID or (kind == "outsider" and statuses[kind] < 400):
            assert SCOPE not in response.text, kind
        if not refused and (not row.covers.startswith("GET") or changed_since(made)):
            made = None
    assert statuses == row.expect


def test_nothing_is_served_without_a_row(team, service):
    server, keys, _ = team
    listing = {"jsonrpc": "2.0", "id": 1, "method": "tools/list"}
    headers = {"Accept": "application/json"}
    tools = server.request(keys["admin"], "POST", "/mcp", headers, json=listing).json()
    app = create_app(service, rate=0, max_body=1, public_url=PUBLIC_URL, lore=True)
    routes = iter_route_contexts(app.routes)
    offered = {
        *(
            f"{method} {route.path}"
            for route in routes
            for method in (route.methods or {"ANY"}) - {"HEAD"}
        ),
        *(f"operation {name}" for name in served()),
        *(f"tool {tool['name']}" for tool in tools["result"]["tools"]),
    }
    assert offered == {row.covers for row in ROWS}
