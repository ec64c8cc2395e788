"""Made-up credentials go in by every way that there is, and no byte of them reaches the disk.

Each is different, so that a failure names its way in. The command, the library and LangGraph have
tests of this kind beside their own.
"""

import hashlib
import json
import re
from contextlib import closing, suppress

import httpx
import pytest

from covey.hosts import hook_handler
from covey.hosts.claude_code.host import CLAUDE_CODE
from covey.ipc.spool import spool
from covey.model import Caller, CoveyError
from covey.server.web.loopback import Pages
from covey.server.web.request import Laptop
from tests.server.test_mcp import with_client
from tests.support.conversation import Machine
from tests.support.sandbox import commit
from tests.support.team import TeamServer

pytestmark = pytest.mark.usefixtures("no_model")

FIELDS = ("text", "why", "kind", "topic", "key")
KINDS = (
    "ghp_{}",
    "sk-ant-{}",
    "postgres://app:{}@db.internal/shop",
    "DB_PASSWORD={}",
    "Authorization: Bearer {}",
    "-----BEGIN " + "PRIVATE KEY-----\n{}\n-----END " + "PRIVATE KEY-----",
)


class Planter:
    def __init__(self):
        self._ways = {}

    def token(self, way):
        """One that fits in a name."""
        return KINDS[0].format(self._value(way))

    def text(self, way):
        planted = (kind.format(self._value(f"{way}, as {kind!r}")) for kind in KINDS)
        return f"Zebra deploys of {way} always need " + " and ".join(planted) + " to pass"

    def note(self, way):
        fields = {name: self.text(f"{way} {name}") for name in FIELDS}
        return fields | {"files": [f"src/{self.token(f'{way} file')}.py"]}

    def leaks(self, home):
        stored = {path: path.read_bytes().lower() for path in home.rglob("*") if path.is_file()}
        assert any(b"zebra" in content for content in stored.values())
        return [
            f"{way} in {path.name}"
            for value, way in self._ways.items()
            for path, content in stored.items()
            if value.lower().encode() in content or value in path.name
        ]

    def _value(self, way):
        value = "Q7z" + hashlib.sha256(way.encode()).hexdigest()[:24]
        self._ways[value] = way
        return value


@pytest.fixture
def plant():
    return Planter()


@pytest.fixture
def machine(home, project):
    with closing(Machine(home, project)) as machine:
        yield machine


def test_hooks_keep_no_secret_from_prompts_tasks_commands_or_reports(machine, plant):
    main = machine.conversation()
    main.ask(f"No, we always use {plant.text('a rule')}")
    main.ask(plant.text("a prompt"))
    child = main.launch(plant.text("a task"), plant.token("a type"), description=plant.text("it"))
    main.confirm(child)
    child.start()
    child.record("user", plant.text("a transcript's task"))
    child.step(command=plant.text("a command"), result=f"Error: {plant.text('an error')}")
    child.step("Edit", file_path=str(machine.project / plant.token("an edited file")))
    child.say(f"Learned:\n- {plant.text('a remark')}, because {plant.text('its reason')}")
    child.stop(f"Learned:\n- finding: {plant.text('a hand-off')} (src/{plant.token('cited')}.py)")
    main.spawn("Study deploys").stop(f"## {plant.token('a heading')}\n\n{plant.text('a report')}")
    main.stop(f"Learned:\n- decision: {plant.text('the last message')}")
    for host, fields in {
        "opencode": {"hook_event_name": "stop", "text": f"Learned:\n- {plant.text('OpenCode')}"},
        "gemini": {"hook_event_name": "BeforeAgent", "prompt": plant.text("Gemini")},
    }.items():
        env = {"COVEY_API_KEY": plant.token("the environment")}
        caller = Caller(folder=str(machine.project), env=env)
        hook_handler(host)(machine.service, caller, {"session_id": host, **fields}, False)
    env = {"COVEY_URL": f"http://ada:{plant.token('a URL')}@127.0.0.1:1"}
    with suppress(CoveyError):
        machine.conversation().send("UserPromptSubmit", env=env, prompt="Study deploys")
    payload = {"transcript_path": "t", "prompt": plant.text("the spool")}
    spool(str(machine.home), "claude-code", "", env, payload)
    assert len(machine.memories()) >= 4
    assert plant.leaks(machine.home) == []


def test_imports_documents_and_exports_keep_no_secret(plant, project, covey, home):
    def page(way):
        return f"# {plant.token(f'{way} heading')}\n\n{plant.text(way)}.\n"

    notes = ".claude/agent-memory/reviewer/deploys.md"
    document = f"docs/{plant.token('a document name')}.md"
    message = f"Change how deploys pass\n\nThis is because {plant.text('a commit')}."
    commit(project, {notes: page("a note"), document: page("a document")}, message)
    moment = "2026-01-02T03:04:05Z"
    record = plant.note("an export") | {"id": "m4k2x9c7d1ea", "scope": "team:a", "at": moment}
    record |= {name: plant.token(f"an export's {name}") for name in ("agent", "branch", "task")}
    rows = [{"format": "covey", "version": 1}, record | {"recorded_at": moment}, {"end": True}]
    export = project.parent / "memory.jsonl"
    export.write_text("".join(json.dumps(row) + "\n" for row in rows), encoding="utf-8")

    assert covey("import")["added"] >= 2
    covey("import", export)
    assert covey("add", "docs")["added"]
    assert covey("show", record["id"])
    covey("backup")
    assert plant.leaks(home) == []


def test_the_web_form_and_queries_keep_no_secret(machine, plant):
    caller = Caller(folder=str(machine.project), person=plant.token("a person"))
    url = machine.service.singleton(Pages).open(caller, Laptop(CLAUDE_CODE, lambda ctx: []))
    with httpx.Client(base_url=url.partition("?")[0], follow_redirects=True, timeout=30) as site:
        site.get(url)
        csrf = re.search(r'name="csrf" value="(\w+)"', site.get("/try").text)[1]
        assert site.post("/memories", data={"csrf": csrf, **plant.note("a form")}).is_success
    for operation in ("pack", "search"):
        machine.call(operation, query=plant.text(operation), files=[plant.token("a query's file")])
    assert plant.leaks(machine.home) == []


def test_mcp_keeps_no_secret(project, home, plant, monkeypatch):
    async def use(client):
        assert not (await client.call_tool("write", plant.note("MCP"))).is_error
        packed = await client.call_tool("pack", {"query": plant.text("MCP text")})
        assert packed.structured_content["memories"]
        assert (await client.call_tool("write", {plant.token("an option"): 1})).is_error

    monkeypatch.setenv("CLAUDE_CODE_SESSION_ID", "session")
    with_client(use, "--agent", plant.token("an agent"))
    assert plant.leaks(home) == []


def test_a_server_keeps_no_secret_in_its_store_or_its_log(tmp_path, plant):
    with TeamServer(tmp_path / "server") as server:
        key = server.key("ada", "team:a")
        headers = {"Idempotency-Key": plant.token("a header")}
        for path, body, works in [
            ("/v1/memories", plant.note("REST") | {"agent": plant.token("an agent")}, True),
            ("/v1/pack", {"query": plant.text("a query")}, True),
            ("/v1/documents", {"name": plant.token("it"), "text": plant.text("a file")}, True),
            (f"/v1/{plant.token('a path')}?key={plant.token('a parameter')}", {}, False),
        ]:
            assert server.request(key, "POST", path, headers, json=body).is_success == works
        assert server.request(plant.token("a wrong key"), "GET", "/v1/events").status_code == 401
        assert plant.leaks(server.home) == []
