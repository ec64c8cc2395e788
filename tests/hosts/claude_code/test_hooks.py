import json
from contextlib import closing

import pytest

from covey.hosts.claude_code.hooks import handle
from covey.model import Caller
from tests.support.conversation import Machine
from tests.support.sandbox import shared

SILENT = ("PreToolUse", "SubagentStop", "Stop", "StopFailure", "SessionEnd")


@pytest.fixture
def send(home, project):
    with closing(Machine(home, project)) as machine:
        machine.write("The greeting is in README.md")
        caller = Caller(folder=str(project))
        yield lambda payload: handle(machine.service, caller, payload, False)


@pytest.fixture
def samples(project):
    found = {}
    for path in shared("hosts/samples").glob("*.json"):
        text = path.read_text(encoding="utf-8").replace("/home/user/project", project.as_posix())
        text = text.replace("<memory>INJECTED by updatedInput</memory>", "")
        if path.name[0].isupper():
            found[path.stem] = json.loads(text.replace("/home/user", project.parent.as_posix()))
    return found


@pytest.mark.parametrize(
    "before",
    [
        ["PreToolUse.agent"],
        ["PostToolUse.agent-background"],
        ["PreToolUse.agent", "PostToolBatch.main", "Stop"],
        ["PreToolUse.agent", "PostToolUse.agent-background", "PostToolBatch.main", "Stop"],
    ],
)
def test_recorded_payloads_brief_the_subagent_in_any_order(send, samples, before):
    for name in before:
        send(samples[name])
    answer = send(samples["SubagentStart"])["hookSpecificOutput"]
    assert "The greeting is in README.md" in answer["additionalContext"]


def test_a_field_of_any_type_or_none_is_survived(send, samples):
    for sample in samples.values():
        for name in sample:
            for value in (None, 7, "", [None], {"a": []}):
                answer = send({**sample, name: value})
                assert answer is None or sample["hook_event_name"] not in SILENT
