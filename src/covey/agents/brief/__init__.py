"""What an agent is told.

`select` chooses among a task's `matches`, `updates` for what changed in memory, and `tool_calls`
for what the agent does. They draw on `rules` (from a `rulebook`), `citing`, `quoted`, `episodes`
and `continuity`. `instruction_files` says what it has already, and `builder` fits the rest into a
brief, with the `requests`. `use` learns what came of it.

`guards` refuse a call, with `shell` to read it, and `user_lines` are for people.
"""
