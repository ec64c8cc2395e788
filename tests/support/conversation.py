"""Claude Code's hook events, sent straight to a service in this process."""

import itertools
import json
from contextlib import closing

import msgspec

from covey.agents import sweep
from covey.agents.state import AgentKey
from covey.hosts.claude_code.hooks import handle
from covey.model import Caller
from covey.service import Service

_numbers = itertools.count(1)


class Machine:
    """A user's service, which can be restarted as a daemon is."""

    def __init__(self, home, project):
        home.mkdir(exist_ok=True)
        self.home, self.project, self.service = home, project, Service(home)

    def call(self, name, **arguments):
        caller = Caller(folder=str(self.project), person="ada")
        return msgspec.json.decode(msgspec.json.encode(self.service.call(name, caller, arguments)))

    def write(self, text, **arguments):
        return self.call("write", text=text, **arguments)["id"]

    def memories(self):
        sweep.retry(self.service)
        return self.call("list")["memories"]

    def texts(self):
        return sorted(memory["text"] for memory in self.memories())

    def configure(self, text):
        (self.home / "config.toml").write_text(text, encoding="utf-8")

    def on_disk(self, text):
        files = (path for path in self.home.rglob("*") if path.is_file())
        return any(text.encode() in path.read_bytes() for path in files)

    def conversation(self):
        return Member(self, f"session-{next(_numbers)}")

    def restart(self):
        with closing(self.service):
            self.service = Service(self.home)

    def close(self):
        self.service.close()


class Member:
    """One agent of a conversation. Each event gives the text that the agent would be shown."""

    def __init__(self, machine, session, type=None, prompt=""):
        self.machine, self.session, self.type, self.prompt = machine, session, type, prompt
        self.id = type and f"a{next(_numbers):06}"
        self.key = AgentKey(session, self.id or "")
        self.call_id = f"toolu_{self.id}"
        self.folder = machine.project
        self.shown = []  # the lines for the user
        self.main_transcript = machine.home.parent / "transcripts" / f"{session}.jsonl"
        beside = self.main_transcript.with_suffix("") / "subagents" / f"agent-{self.id}.jsonl"
        self.transcript = beside if type else self.main_transcript

    def send(self, event, *, late=False, env=None, **fields):
        payload = {
            "hook_event_name": event,
            "session_id": self.session,
            "cwd": str(self.folder),
            "transcript_path": str(self.main_transcript),
            **({"agent_id": self.id, "agent_type": self.type} if self.id else {}),
            **fields,
        }
        answer = handle(self.machine.service, Caller(person="ada", env=env or {}), payload, late)
        if answer and "systemMessage" in answer:
            self.shown.append(answer.pop("systemMessage"))
        if not answer:
            return ""
        assert answer["hookSpecificOutput"].pop("hookEventName") == event
        assert list(answer) == ["hookSpecificOutput"]
        if event == "PreToolUse":
            assert answer["hookSpecificOutput"].pop("permissionDecision") == "deny"
            return answer["hookSpecificOutput"]["permissionDecisionReason"]
        [(name, text)] = answer["hookSpecificOutput"].items()
        assert name == "additionalContext"
        return text

    def ask(self, prompt):
        return self.send("UserPromptSubmit", prompt=prompt)

    def launch(self, prompt, type="Explore", env=None, **options):
        child = Member(self.machine, self.session, type, prompt)
        child.call = {
            "tool_name": "Agent",
            "tool_use_id": child.call_id,
            "tool_input": {"prompt": prompt, "subagent_type": type, **options},
        }
        assert self.send("PreToolUse", env=env, **child.call) == ""
        return child

    def confirm(self, child):
        response = {"status": "async_launched", "agentId": child.id}
        assert self.send("PostToolUse", tool_response=response, **child.call) == ""

    def spawn(self, prompt, type="Explore"):
        """Launch and start a subagent. Its first brief is its `brief`."""
        child = self.launch(prompt, type)
        self.confirm(child)
        child.brief = child.start()
        child.record("user", prompt)
        return child

    def start(self, **options):
        return self.send("SubagentStart", **options)

    def before(self, tool="Bash", **arguments):
        """Be about to make a tool call. Gives the reason for which it is refused, if it is."""
        call = f"toolu_{next(_numbers)}"
        return self.send("PreToolUse", tool_name=tool, tool_use_id=call, tool_input=arguments)

    def step(self, tool="Bash", result="", env=None, recorded=True, **arguments):
        """End a tool call. Unless it is `recorded`, the transcript does not hold it yet."""
        self.last_call = {"id": f"toolu_{next(_numbers)}", "name": tool}
        if recorded and self.transcript.is_file():
            self.record("assistant", "", calls=[self.last_call])
        call = {
            "tool_name": tool,
            "tool_input": arguments or {"command": "true"},
            "tool_use_id": self.last_call["id"],
            "tool_response": result,
        }
        return self.send("PostToolBatch", env=env, tool_calls=[call])

    def stop(self, message):
        event = "SubagentStop" if self.id else "Stop"
        assert self.send(event, last_assistant_message=message) == ""

    def record(self, role, text, *, final=False, calls=()):
        """Append a message to its transcript."""
        blocks = [{"type": "text", "text": text}, *({"type": "tool_use", **c} for c in calls)]
        reason = "end_turn" if final else "tool_use"
        message = {"role": role, "content": blocks, "stop_reason": reason}
        row = {"type": role, "isSidechain": bool(self.id), "message": message}
        self.append(json.dumps(row) + "\n")

    def append(self, text):
        self.transcript.parent.mkdir(parents=True, exist_ok=True)
        with self.transcript.open("a", encoding="utf-8") as file:
            file.write(text)

    def say(self, text):
        """Write a message beside a tool call."""
        self.record("assistant", text)
        return self.step()
