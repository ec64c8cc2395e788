import json
import re
import subprocess
from contextlib import closing

import msgspec
import pytest
from click.testing import CliRunner

from covey.cli.app import app
from covey.cli.common import Invocation
from covey.cli.overview import grouped
from covey.cli.progress import Lines
from covey.client.local import DaemonTransport
from covey.model import Caller, CoveyError, Draft
from covey.model.memory import ID_PATTERN
from tests.support.conversation import Machine
from tests.support.sandbox import git, run_covey

SPAN = "Webhook handlers are wrapped in withSpan"


def test_a_memory_is_written_found_shown_and_forgotten(covey, project):
    done = covey("write", SPAN, "--why", "traces break", "--kind", "convention", "--agent", "Plan")
    assert (done["seq"], done["outcome"]) == (1, "created")
    (found,) = covey("search", "withSpan")["memories"]
    assert (found["id"], found["agent"], found["why"]) == (done["id"], "Plan", "traces break")
    assert covey("show", done["id"])["history"][0]["type"] == "created"
    assert covey("forget", done["id"])["status"] == "forgotten"
    assert covey("list")["memories"] == []
    assert len(covey("list", "--status", "forgotten")["memories"]) == 1
    assert git(project, "status", "--porcelain", "--ignored") == ""


@pytest.mark.usefixtures("cold_starts")
def test_a_pack_repeats_byte_for_byte_across_daemons(covey, model):
    covey("write", SPAN)
    covey("write", "The Slack webhook secret is rotated monthly")
    first = covey("pack", "Add a Slack webhook handler")
    covey("stop")
    assert SPAN in first["text"]
    assert covey("pack", "Add a Slack webhook handler") == first


def test_status_reports_without_starting_a_daemon(covey, no_model):
    covey("write", SPAN)
    assert covey("status")["daemon"]["pid"] == covey("stop")["pid"]
    status = covey("status")
    assert (status["daemon"], status["seq"], status["memories"]) == (None, 1, 1)
    assert (status["backlog"], status["search"]) == (0, "keywords")
    assert covey("status", env={"COVEY_SCOPE": "team:ops"})["scopes"] == ["team:ops"]
    assert covey("stop")["stopped"] is False


def test_bad_input_gets_a_code_and_a_message_and_changes_nothing(covey):
    refused = {
        "empty_text": ["write", "  "],
        "too_large": ["write", "x" * 30_000],
        "not_found": ["write", "A claim", "--supersedes", "m0000000"],
        "invalid_scope": ["write", "A claim", "--scope", "platform"],
        "usage": ["write", "A claim", "--colour", "red"],
        "budget_too_small": ["pack", "webhooks", "--budget", "5"],
        "min_seq_out_of_range": ["pack", "webhooks", "--min-seq", "7"],
        "invalid_argument": ["search", "webhooks", "--limit", "0"],
    }
    for code, arguments in refused.items():
        error = covey(*arguments, fails=True)
        assert (error["code"], set(error)) == (code, {"code", "message"})
    assert covey("status")["seq"] == 0


def test_broken_settings_are_named_and_left_alone_until_mended(covey, home):
    home.mkdir()
    (home / "config.toml").write_text("budget = [", encoding="utf-8")
    assert "config.toml" in covey("write", SPAN, fails=True)["message"]
    assert (home / "config.toml").read_text(encoding="utf-8") == "budget = ["
    (home / "config.toml").write_text("budget = 500", encoding="utf-8")
    assert covey("write", SPAN)["seq"] == 1


def test_a_home_that_cannot_be_made_is_named(covey, tmp_path):
    (tmp_path / "file").touch()
    error = covey("write", SPAN, fails=True, env={"COVEY_HOME": str(tmp_path / "file" / "home")})
    assert "COVEY_HOME" in error["message"]


@pytest.mark.usefixtures("cold_starts")
def test_text_cannot_act_on_the_terminal_and_survives_any_locale(project):
    ascii_locale = {"LC_ALL": "C", "PYTHONUTF8": "0", "PYTHONCOERCECLOCALE": "0"}
    text = "決済は再試行する \x1b]0;owned\x07 \u202eend"
    written = run_covey("write", "-", "--json", stdin=text, cwd=project, env=ascii_locale)
    for arguments in (["list"], ["show", json.loads(written.stdout)["id"]], ["search", "end"]):
        shown = run_covey(*arguments, cwd=project, env=ascii_locale).stdout
        assert "決済は再試行する" in shown
        assert not set(shown) & {"\x1b", "\x07", "\u202e"}


def test_a_slip_of_the_hand_is_answered_with_its_fix(covey, project):
    assert "Did you mean `covey write`?" in covey("wirte", SPAN, fails=True)["message"]
    assert "Put quotes" in covey("write", *SPAN.split(), fails=True)["message"]
    assert "after `--`" in covey("write", "-x stops at a failure", fails=True)["message"]
    assert "after `--`" not in covey("write", SPAN, "-x", fails=True)["message"]
    assert "--min-seq" in run_covey("help", "pack", cwd=project).stdout
    assert "Start with `covey demo`" in run_covey("help", cwd=project).stdout


def test_a_cited_file_that_does_not_exist_is_pointed_out(project, no_model):
    (project / "docs").mkdir()
    files = ("--file", "README.md:1", "--file", "RAEDME.md")
    done = run_covey("write", SPAN, *files, cwd=project / "docs")
    assert done.returncode == 0
    assert "no file RAEDME.md" in done.stderr and "README.md" not in done.stderr


@pytest.fixture
def cli(service, project, no_model, monkeypatch):
    """Run a command in this process, on a service in it. `answer` is typed at a terminal."""

    def call(_, operation, /, **arguments):
        plain = json.loads(json.dumps(arguments))
        result = service.call(operation, Caller(folder=str(project), person="ada"), plain)
        return json.loads(msgspec.json.encode(result))

    def run(*arguments, answer=None):
        monkeypatch.setattr(Invocation, "can_ask", answer is not None)
        return CliRunner().invoke(app, arguments, input=answer, catch_exceptions=False).output

    monkeypatch.setattr(DaemonTransport, "call", call)
    return run


def ids_in(output):
    return list(dict.fromkeys(re.findall(ID_PATTERN, output)))


def test_help_groups_every_command_by_job_and_cuts_nothing_off(cli):
    shown = cli("--help")
    listed = re.findall(r"(?m)^  (\w+)  ", shown)
    assert listed[:5] == ["demo", "init", "import", "ui", "doctor"]
    assert sorted(listed) == app.list_commands(None)
    assert "..." not in shown.partition("Start here")[2] and "More:" not in shown
    assert grouped(["new", "demo"]) == {"Start here": ["demo"], "More": ["new"]}


def test_bash_completes_commands_and_their_options(project):
    script = """eval "$(covey completion bash)"
    COMP_WORDS=(covey forg); COMP_CWORD=1; _covey_completion covey
    COMP_WORDS=(covey list --ti); COMP_CWORD=2; _covey_completion covey
    echo "${COMPREPLY[*]}"
    """
    assert subprocess.check_output(["bash", "-c", script], text=True) == "forget --tier\n"


def test_progress_in_a_pipe_is_plain_lines_and_only_for_long_work(capsys):
    for progress in (Lines(every=3600), Lines(every=0)):
        progress.update(1200, 5000, "reading\ntranscripts")
    assert capsys.readouterr() == ("", "reading transcripts: 1,200 of 5,000\n")


def test_forgetting_by_filter_asks_first_and_one_undo_takes_it_back(cli):
    for text in ("Apples are red", "Kernels are small", "Whales are mammals"):
        cli("write", text, "--kind", "trivia")
    [kept] = ids_in(cli("write", SPAN, "--when", "a trace is missing", "--expires", "3d"))
    assert "a trace is missing" in cli("show", kept)
    assert "would forget 3 memories" in cli("forget", "--kind", "Trivia", "--dry-run")
    for answer in (None, "n\n"):
        with pytest.raises(CoveyError, match="Nothing was changed"):
            cli("forget", "--kind", "trivia", answer=answer)
    said = cli("forget", "--kind", "trivia", answer="y\n")
    assert "Whales" in said and ids_in(cli("list")) == [kept]
    cli(*re.search(r"`covey (undo .*?)`", said)[1].split())
    assert "latest 2 of 3" in cli("list", "--kind", "trivia", "--limit", "2")


def test_a_purge_asks_on_a_terminal_and_not_in_a_script(cli):
    [note] = ids_in(cli("write", SPAN))
    with pytest.raises(CoveyError, match="Nothing was changed"):
        cli("forget", note, "--purge", answer="\n")
    assert cli("forget", note, "--purge") == f"Erased {note}.\n"
    with pytest.raises(CoveyError, match="final"):
        cli("undo", note)


def test_pinning_names_the_notes_that_do_not_fit(cli, home):
    home.mkdir(exist_ok=True)
    (home / "config.toml").write_text("budget = 120", encoding="utf-8")
    notes = [ids_in(cli("write", f"{word} " * 40))[0] for word in ("apples", "kernels", "whales")]
    assert notes[2] in cli("pin", *notes).partition("no room")[2]
    cli("unpin", *notes[1:])
    assert ids_in(cli("list", "--pinned")) == notes[:1]


def test_an_episode_is_shown_among_its_turns_and_its_conversation_forgotten(cli, service, project):
    ctx = service.context(Caller(folder=str(project), session="monday"))
    turns = ["User: Retry five times.", "User: No, keep it at four.", "User: Now ship it."]
    drafts = [
        Draft(text=text, tier="episode", kind="exchange", at=f"2026-01-0{day}")
        for day, text in enumerate(turns, 1)
    ]
    middle = ctx.write(drafts, explicit=False)[1].id
    assert re.findall(r"User: .*", cli("show", middle)) == turns
    assert (len(ids_in(cli("list"))), len(ids_in(cli("list", "--tier", "episode")))) == (0, 3)
    assert re.search(r"episodes +3", cli("status"))
    assert "Forgot 3 memories" in cli("forget", "--session", "monday", "--yes")


def test_receipts_name_an_agents_notes_and_only_count_its_episodes(cli, home, project):
    with closing(Machine(home, project)) as laptop:
        scout = laptop.conversation().spawn("Study how the billing webhooks are traced.")
        report = f"They are all traced.\n\nLearned:\n- convention: {SPAN}"
        scout.record("assistant", report, final=True)
        scout.stop(report)
        assert laptop.texts() == [SPAN]
    shown = cli("receipts")
    assert re.findall(r"added m\w+ (.*)", shown) == [SPAN]
    assert "recorded 1 episode: report 1" in shown
