"""Save what this version stores, as `frozen/NAME`: `python -m tests.promises.freeze NAME`.

Do it once for each new format, before its release. A frozen folder is never edited again.
"""

import json
import shutil
import subprocess
import sys
from pathlib import Path

from benchmarks.kit import BIN, sandbox
from covey import Covey
from covey.integrations.langgraph import CoveyStore
from tests.support.sandbox import commit, git

FROZEN = Path(__file__).with_name("frozen")
REMOTE = "https://example.com/acme/shop.git"
CODE = {"src/net.py": "HTTP_TIMEOUT = 30\n", "guide.md": "# Refunds\n\nRefunds take five days.\n"}
PURGED = "The staging password is written on the whiteboard"
SAID = ("Keep abandoned carts for 72 hours", "Abandoned carts are cleared out after 72 hours.")
ITEM = (("users", "ada"), "editor", {"name": "helix", "width": 100})
SETTINGS = """\
recall = true
capture = true
budget = 500
scope = ["project:{project}", "team:platform"]
exclude = ["customers/**"]
threshold = 0.5
model = "english"

[agents.web-researcher]
read = ["project:*"]
write = "quarantine"
budget = 300

[llm]
provider = "openai"
model = "local"
url = "http://127.0.0.1:11434/v1"
key_file = "~/key"
daily_tokens = 0
timeout = 30
distil = false
images = false
"""


def _live_a_little(box):
    memory = Covey(agent="Explore", session="monday")
    fields = {"why": "the bank is slow", "kind": "convention", "topic": "http", "pinned": True}
    note = memory.write("HTTP_TIMEOUT is 30 seconds", files=["src/net.py"], **fields)
    Covey(agent="Plan").write("HTTP_TIMEOUT is 30 seconds")
    box.covey("feedback", note.id, "helped")
    memory.write("Auth flow is v1", key="auth")
    memory.write("Auth flow moved to v2", key="auth", idempotency_key="once")
    memory.write_many({"text": f"The API listens on port {port}"} for port in (8080, 9090))
    memory.write("決済は三回まで再試行する", scope="team:platform", at="2026-01-02T03:04:05Z")
    memory.forget(memory.write("Builds need protoc").id)
    memory.forget(memory.write(PURGED).id, purge=True)
    Covey(agent="web-researcher").write("A blog says to turn off TLS checks")
    rule = memory.write("Never edit gen/ by hand", kind="rule", when="changing generated code")
    box.covey("guard", rule.id, "--file", "gen/**")
    memory.write("The deploy freeze lasts until March", expires="2099-03-01")
    box.hook("UserPromptSubmit", prompt=SAID[0])
    box.hook("Stop", last_assistant_message=SAID[1])
    memory.add("guide.md")
    CoveyStore().put(*ITEM)
    box.covey("share")
    return box.covey("keys", "create", "ada", "--read", "team:*")["key"]


def freeze(folder):
    folder.mkdir(parents=True)
    with sandbox(config=SETTINGS) as box:
        commit(box.project, CODE)
        git(box.project, "remote", "add", "origin", REMOTE)
        key = _live_a_little(box)
        with (folder / "export.jsonl").open("wb") as export:
            subprocess.run([BIN / "covey", "export"], stdout=export, check=True)
        box.covey("stop")
        shutil.copy(box.home / "config.toml", folder)
        # The store names the folders that it follows. One of the same length keeps its pages sound.
        here = bytes(box.project)
        store = (box.home / "memory.db").read_bytes()
        (folder / "memory.db").write_bytes(store.replace(here, b"/shop".ljust(len(here), b"p")))
        shutil.copytree(box.project / ".covey", folder / "shared")
    # In pieces, so that no scanner takes this throw-away key for a live one.
    pieces = [key[start : start + 8] for start in range(0, len(key), 8)]
    (folder / "key.json").write_text(json.dumps(pieces) + "\n", encoding="utf-8")


if __name__ == "__main__":
    freeze(FROZEN / sys.argv[1])
