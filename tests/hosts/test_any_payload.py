"""Whatever a host sends, its handler answers or stays silent, and never fails."""

import json
from contextlib import closing

import pytest
from hypothesis import Phase, given, settings
from hypothesis import strategies as st

from covey.daemon.hooks import _parse
from covey.hosts import hook_handler, host_names
from covey.hosts.claude_code import EVENTS
from covey.model import Caller
from tests.support.conversation import Machine

OTHER_EVENTS = """PostToolUse PostToolUseFailure BeforeAgent AfterTool AfterAgent sessionStart
beforeSubmitPrompt postToolUse afterAgentResponse subagentStop prompt tool said stop compacted
BeforeTool preToolUse postToolUseFailure subagentStart before summarized"""
TOOLS = "Agent Bash Edit SubagentHandback TaskStop mcp__covey__pack apply_patch spawn_agent"
FIELDS = """agent_id agent_type agent_transcript_path transcript_path cwd prompt text source error
last_assistant_message tool_use_id workspace_roots summary task prompt_response tool_output
file_path compact_summary error_message subagent_id shows"""
INNER = "prompt subagent_type command file_path path message task_id agentId status stdout text"
INNER += " name offset limit edits new_string"
TEXTS = [
    *("", " ", "a1", "compact", "completed", ".", "/", "..", "~x", "a\0b", "\ud83d", "x" * 5000),
    *("cat a\0.py", "Exit code 1\nValueError: no", "Learned:\n- replaces m1: The sky (a\0.py)"),
    "No, we always use pnpm here",
    "<task-notification><task-id>a1</task-id>",
]

values = st.sampled_from([*TEXTS, None, 7, True, [], [None], ["\0"], {}, [{"text": 7}]])
inner = st.dictionaries(st.sampled_from(INNER.split()), values, max_size=6) | values
call = st.fixed_dictionaries(
    {"tool_name": st.sampled_from(TOOLS.split()), "tool_input": inner, "tool_response": inner}
)
fields = st.dictionaries(st.sampled_from(FIELDS.split()), values, max_size=6)


@pytest.mark.parametrize("path", ["a\0b", "x" * 5000, "/"], ids=["null", "long", "root"])
def test_a_transcript_that_cannot_be_opened_is_survived(home, project, no_model, path):
    with closing(Machine(home, project)) as machine:
        child = machine.conversation().spawn("Study the builds")
        for event in EVENTS:
            child.send(event, transcript_path=path)
        codex = {"session_id": "s", "agent_id": "a1", "transcript_path": path}
        for event in ("SubagentStart", "PostToolUse"):
            payload = {"hook_event_name": event, **codex}
            hook_handler("codex")(machine.service, Caller(folder=str(project)), payload, False)
        child.stop("Learned:\n- finding: Builds need protoc installed")
        assert machine.texts() == ["Builds need protoc installed"]


def test_any_payload_is_survived(home, project, no_model):
    events = [*EVENTS, *OTHER_EVENTS.split()]
    caller = Caller(folder=str(project), env={"CURSOR_PROJECT_DIR": str(project)})

    @settings(
        derandomize=True,
        max_examples=12,
        phases=[Phase.generate],
        deadline=None,
        suppress_health_check=["too_slow"],
    )
    @given(fields, call, st.booleans())
    def survives(fields, call, subagent):
        agent = {"agent_id": "a1", "agent_type": "Explore"} if subagent else {}
        common = {"session_id": "s", "conversation_id": "s", "tool_calls": [call]}
        for event in events:
            raw = json.dumps({"hook_event_name": event, **common, **agent, **call, **fields})
            for handle in filter(None, map(hook_handler, host_names())):
                answer = handle(machine.service, caller, _parse(raw.encode()), False)
                assert answer is None or len(json.dumps(answer)) < 10_000

    with closing(Machine(home, project)) as machine:
        machine.configure('exclude = ["customers/**"]')
        machine.write("We use pnpm here", files=["README.md"])
        survives()
