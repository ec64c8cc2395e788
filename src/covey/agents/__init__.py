"""Briefing, mid-flight delivery and capture for running agents, in no host's dialect.

A `host` turns each of its events into one call in `events`, and passes on the text that it returns.
`launches` and `mcp_calls` say which agent that is, `brief` what it is told (with a `head_start`),
and `capture` what is kept of its words, all saved in `state`. `sweep` tidies up. `runs`, `usage`
and `preview` are for people.
"""

from covey.agents.brief.use import note_opened
from covey.agents.events import AgentEvents
from covey.agents.host import Action, Host, Origin
from covey.agents.mcp_calls import caller_of, note_told
from covey.agents.preview import pins_left_out, preview
from covey.agents.runs import hook_times, runs
from covey.agents.state import Task
from covey.agents.sweep import erase

__all__ = [
    "Action",
    "AgentEvents",
    "Host",
    "Origin",
    "Task",
    "caller_of",
    "erase",
    "hook_times",
    "note_opened",
    "note_told",
    "pins_left_out",
    "preview",
    "runs",
]
