"""covey's public surface, read from the code.

`python -m tests.promises.surface` adds what is new to `surface.txt`, and rewrites the reference.
"""

import dataclasses
import inspect
from contextlib import closing
from pathlib import Path
from tempfile import TemporaryDirectory

import click

import covey
from covey import model
from covey.cli.app import app
from covey.integrations.claude_agent_sdk import with_memory
from covey.integrations.langgraph import CoveyStore
from covey.server.app import create_app
from covey.server.mcp.tools import declared_tools, describe
from covey.service import Service
from covey.service.registry import registry, served
from covey.settings import AgentRules, LanguageModel, Settings

RELEASED = Path(__file__).with_name("surface.txt")
REFERENCE = Path(__file__).parents[2] / "docs" / "reference.md"
SHARED_OPTIONS = ("--json", "--yes", "--scope", "--agent")
INTRODUCTION = """\
# Commands, tools, methods and routes

<!-- Generated from the code by `python -m tests.promises.surface`. -->

Every command takes `--json`, which prints one JSON object and nothing else, and `--yes`, which
answers its questions. Those marked *memory* also take `--scope` (repeatable; writes go to the
first) and `--agent`. A failure exits non-zero, and at every door it is `{code, message}`.
"""


def commands(group=app, path="covey"):
    context = click.Context(group)
    for name in group.list_commands(context):
        command = group.get_command(context, name)
        if isinstance(command, click.Group):
            yield from commands(command, f"{path} {name}")
        else:
            yield f"{path} {name}", command


def tools():
    return [describe(tool) for tool in declared_tools(local=True)]


def openapi():
    with TemporaryDirectory() as home, closing(Service(Path(home))) as service:
        return create_app(service, rate=1, max_body=1).openapi()


def routes(document):
    for path, methods in document["paths"].items():
        for method, route in methods.items():
            yield f"{method.upper()} {path}", route


def promises():
    """One line for each thing that a program may rely on. Something new can only add lines."""
    for name, command in commands():
        yield from _callable(f"command {name}", _command_parameters(command))
    for tool in tools():
        schema = tool.input_schema
        named = [(name, name in schema["required"]) for name in schema["properties"]]
        yield from _callable(f"tool {tool.name}", named)
    yield from (f"route {name}" for name, _ in routes(openapi()))
    yield from (f"served {name}" for name in served())
    for name, operation in registry().operations.items():
        if operation.run.__module__.startswith("covey.operations") and not operation.server_only:
            yield from _function(f"operation {name}", operation.parameters.values())
    yield from (f"python covey.{name}" for name in covey.__all__)
    for owner in (covey.Covey, covey.AsyncCovey, CoveyStore, with_memory):
        yield from _python(owner.__name__, owner)
        for name, method in vars(owner).items():
            if callable(method) and not name.startswith("_"):
                yield from _python(f"{owner.__name__}.{name}", method)
    results = ("Written", "Pack", "Omitted", "Explanation", "Memories", "Shown", "Source", "Event")
    for name in (*results, "Changed", "Review"):
        yield from (f"result {name}.{f.name}" for f in dataclasses.fields(getattr(model, name)))
    for table in (Settings, AgentRules, LanguageModel):
        yield from (f"setting {table.__name__}.{name}" for name in table.__struct_fields__)


def _command_parameters(command):
    for place, parameter in enumerate(command.params):
        if isinstance(parameter, click.Argument):
            yield f"{place}:{parameter.name}", parameter.required
        else:
            yield from ((flag, parameter.required) for flag in parameter.opts)


def _python(name, function):
    return _function(f"python {name}", inspect.signature(function).parameters.values())


def _function(name, parameters):
    named = []
    for place, each in enumerate(parameters):
        positional = each.kind in (each.POSITIONAL_ONLY, each.POSITIONAL_OR_KEYWORD)
        required = each.default is each.empty and each.kind is not each.VAR_KEYWORD
        named.append((f"{place}:{each.name}" if positional else each.name, required))
    return _callable(name, named)


def _callable(name, parameters):
    """What it requires is on its own line, so that a new required argument breaks a promise."""
    parameters = list(parameters)
    yield f"{name}({', '.join(each for each, required in parameters if required)})"
    yield from (f"{name} {each}" for each, required in parameters if not required)


def reference():
    lines = [INTRODUCTION, "## Commands"]
    for name, command in commands():
        context = click.Context(command)
        arguments = [
            p.make_metavar(context) for p in command.params if isinstance(p, click.Argument)
        ]
        options = [p for p in command.params if isinstance(p, click.Option) and not p.hidden]
        memory = " *memory*" * any("--agent" in option.opts for option in options)
        shared = SHARED_OPTIONS if memory else SHARED_OPTIONS[:2]
        lines += ["", f"### `{' '.join([name, *arguments])}`{memory}", ""]
        lines.append(inspect.cleandoc(command.help).replace("\b\n", ""))
        own = [o.get_help_record(context) for o in options if o.opts[0] not in shared]
        lines += _table(["Option", "Meaning"], [(f"`{flag}`", text) for flag, text in own])
    lines += ["", "## MCP tools", "", "`covey mcp` serves these. Arguments in bold are required."]
    for tool in tools():
        schema = tool.input_schema
        rows = [
            (
                f"**`{name}`**" if name in schema["required"] else f"`{name}`",
                p["type"],
                p["description"],
            )
            for name, p in schema["properties"].items()
        ]
        lines += ["", f"### `{tool.name}`", "", tool.description]
        lines += _table(["Argument", "Type", "Meaning"], rows)
    lines += ["", "## Python", "", inspect.getdoc(covey.Covey)]
    lines += _table(["Call", "Job"], list(_methods()))
    lines += [
        "",
        "## Routes",
        "",
        "A [team server](team-server.md) has the schemas at `/openapi.json`.",
    ]
    rows = [(f"`{name}`", r.get("description", r["summary"])) for name, r in routes(openapi())]
    lines += _table(["Route", "Job"], rows)
    offered = ", ".join(f"`{name}`" for name in served())
    return "\n".join([*lines, "", f"The operations that a server offers by name: {offered}.", ""])


def _methods():
    for name, method in vars(covey.Covey).items():
        if name == "__init__":
            yield f"`Covey{_arguments(method)}`", "`AsyncCovey` takes the same."
        elif not name.startswith("_"):
            yield f"`{name}{_arguments(method)}`", inspect.getdoc(method) or ""


def _arguments(method):
    _self, *rest = inspect.signature(method).parameters.values()
    return inspect.Signature([each.replace(annotation=each.empty) for each in rest])


def _table(header, rows):
    def row(cells):
        return (
            "| " + " | ".join(" ".join(cell.split()).replace("|", "\\|") for cell in cells) + " |"
        )

    return ["", row(header), "|---" * len(header) + "|", *map(row, rows)] if rows else []


def released():
    return set(RELEASED.read_text(encoding="utf-8").splitlines())


if __name__ == "__main__":
    RELEASED.touch()
    lines = sorted(released() | set(promises()))
    RELEASED.write_text("".join(f"{line}\n" for line in lines), encoding="utf-8")
    REFERENCE.write_text(reference(), encoding="utf-8")
