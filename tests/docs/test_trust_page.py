"""The page on trust and limits says what the code and its tests do."""

import inspect
import re
from pathlib import Path

from covey import hook
from covey.agents.capture import safety
from covey.cli.commands import serve
from covey.model import limits
from covey.settings import files as settings
from covey.sources import handoff, reports, textfile
from covey.sources.documents import formats
from covey.sources.documents.parser import Parser
from covey.sources.transcripts import rows
from covey.transfer.documents import files, intake

ROOT = Path(__file__).parents[2]
PARSER = inspect.signature(Parser).parameters
SERVE = {option.name: option.default for option in serve.command.params}
LIMITS = {
    "A memory's `text`": [limits.TEXT_CHARS],
    "A `when`": [limits.WHEN_CHARS],
    "A `kind`": [limits.LABEL_CHARS],
    "Files in": [limits.FILES],
    "A query": [limits.QUERY_CHARS],
    "Memories in": [limits.BATCH],
    "Results": [limits.RESULTS],
    "Scopes": [limits.SCOPES],
    "A LangGraph value": [limits.DATA_CHARS],
    "One request": [limits.REQUEST_BYTES],
    "Requests with": [SERVE["rate"]],
    "A settings file": [settings.FILE_BYTES],
    "An imported note file": [textfile.TEXT_FILE_BYTES],
    "One document": [formats.FILE_BYTES, formats.UNZIPPED_BYTES],
    "A document's text": [formats.TEXT_CHARS, intake.PASSAGES],
    "A document's pages": [formats.PAGES, formats.SCANNED_PAGES],
    "One image": [formats.PIXELS],
    "Documents in": [files.FILES],
    "Parsing": [PARSER["seconds"].default, PARSER["memory_bytes"].default],
    "A hook's payload": [hook.PAYLOAD_BYTES],
    "One row": [rows.ROW_BYTES],
    "A prompt or": [safety.MOST_CHARS],
    "What is kept": [handoff.MOST_NOTES, reports.MOST_PASSAGES],
}


def read(path):
    return (ROOT / path).read_text(encoding="utf-8")


def numbers_in(cell):
    found = re.findall(r"(\d[\d,]*)( MB)?", cell)
    return [int(digits.replace(",", "")) * (2**20 if unit else 1) for digits, unit in found]


def test_the_table_of_limits_has_the_codes_numbers():
    table = re.findall(r"(?m)^\| (.+) \| (.*\d.*) \|$", read("docs/trust.md").split("## Limits")[1])
    stated = {
        next(filter(what.startswith, LIMITS), what): numbers_in(limit) for what, limit in table
    }
    assert stated == LIMITS


def test_each_test_that_the_page_names_exists():
    named = set(re.findall(r"`(test_\w+)`", read("docs/trust.md")))
    sources = "".join(map(read, (ROOT / "tests").rglob("test_*.py")))
    assert named
    assert named - set(re.findall(r"def (test_\w+)", sources)) == set()
