import itertools
import json
from statistics import fmean

import pytest

from covey.model import Memory, Source
from covey.recall import Query
from tests.recall.test_index import DATA, NOTES, TASKS

WEBHOOKS = "Webhook handlers are wrapped in withSpan, because traces break without it"
TESTS = "The tests need the --runInBand flag, because they share one database"
OTHERS = [
    "Amounts are stored as integer cents, because floats lose precision",
    "We always use pnpm here, never npm",
    "Dates are shown in the shopper's time zone",
    "Product photos are resized by the CDN",
]
SLACK = "Study how a Slack webhook should be added"
INSTRUCTIONS = (
    "Look at how existing integrations receive events, where routes are registered and how "
    "signatures are verified. Report back with the files to touch and any conventions to follow."
)


@pytest.mark.parametrize("others", [0, 4])
@pytest.mark.parametrize(
    ("note", "task"),
    [
        (WEBHOOKS, SLACK),
        (WEBHOOKS, f"{SLACK}. {INSTRUCTIONS}"),
        (TESTS, "Run the tests"),
        (TESTS, "Run the project's tests and tell me which ones fail. Do not change any files."),
    ],
)
def test_a_young_store_tells_the_agent_that_needs_it_and_no_other(either, note, task, others):
    wanted = either.add(note, files=("src/billing/stripe.ts",))
    for text in OTHERS[:others]:
        either.add(text)
    assert either.sent(task) == [wanted.id]
    assert either.sent("Restyle the button in src/ui/Button.tsx. Report what you changed.") == []
    assert either.sent("thanks, that looks good") == []


def test_a_routine_task_gets_a_note_on_the_chore_and_none_on_the_subject_it_touches(library):
    spelling = library.add("The docs use British spelling, so leave 'colour' when you proofread")
    webhooks = library.add(WEBHOOKS)
    for text in OTHERS:
        library.add(text)
    chore = "Proofread the page on webhooks in the docs for typos and spelling. Keep the wording."
    assert library.sent(chore) == [spelling.id]
    assert library.sent("List the TODO comments in the webhook folder, with file and line.") == []
    assert library.sent("Add a retry to the webhook handlers.") == [webhooks.id]


def test_identifiers_paths_and_unspaced_scripts_find_their_own_note(either):
    notes = {
        "with_span": either.add(WEBHOOKS),
        "--runInBand": either.add(TESTS),
        "src/money/round.py": either.add(OTHERS[0], files=("src/money/round.py",)),
        "请添加一个支付回调接口": either.add("支付回调必须验证签名，否则会被伪造"),
        "为什么 useCart 在 SSR 里会报错？": either.add("useCart reads localStorage, so SSR breaks"),
        "头像": either.add("用户头像上传后要压缩"),
        "移行を追加してください": either.add("データベースの移行は必ずトランザクション内で行う"),
        "서명": either.add("결제 웹훅은 반드시 서명을 검증해야 합니다"),
    }
    assert {query: either.sent(query) for query in notes} == {
        query: [note.id] for query, note in notes.items()
    }
    for unrelated in (
        "把按钮的颜色改成蓝色",
        "ボタンの色を変えてください",
        "버튼 색상을 바꿔 주세요",
    ):
        assert either.sent(unrelated) == []


@pytest.mark.parametrize("field", ["why", "topic", "heading", "task"])
def test_every_field_that_says_something_is_searched(either, field):
    wanted = either.add("Wait for the second attempt", **{field: "Kafka rebalancing"})
    either.add(WEBHOOKS)
    assert either.sent("Kafka rebalancing") == [wanted.id]


def test_meaning_finds_a_note_that_shares_no_word(library):
    wanted = library.add("Shoppers sign in with a link sent by email; there are no passwords")
    for text in OTHERS:
        library.add(text)
    assert library.found("How does customer login work?")[0] == wanted.id


def test_a_task_buried_in_a_page_of_instructions_still_gets_its_note(either):
    wanted = either.add(WEBHOOKS)
    rules = [
        f"Rule {n}: keep the report short, and cite each file by line. " * 4 for n in range(12)
    ]
    page = [*rules[:7], "Add a webhook handler for Slack, and check its traces.", *rules[7:]]
    assert either.sent("\n\n".join(page)) == [wanted.id]


def test_a_passage_is_found_again_from_the_task_that_produced_it(either):
    task = "Find out why the nightly invoice export is slow"
    passage = either.add("Each row opens a connection of its own.", tier="passage", task=task)
    either.add(WEBHOOKS)
    assert either.sent(task) == [passage.id]
    assert either.sent("Find out why the button is grey") == []


def test_standing_orders_memories_that_say_the_same(either):
    standings = [
        {"confirmations": 2, "helped": 1},
        {"session": "mine"},
        {},
        {"disputed": True},
        {"tier": "passage"},
        {"misled": 2},
    ]
    ids = [either.add(WEBHOOKS, at="2026-01-05T10:00:00.000Z", **each).id for each in standings]
    assert either.found(SLACK, session="mine") == ids


def test_a_recent_note_goes_first_but_age_alone_holds_none_back(either):
    old = either.add(WEBHOOKS, at="2020-01-01T00:00:00.000Z")
    for text in OTHERS:
        either.add(text)
    assert either.sent(SLACK) == [old.id]
    new = either.add(WEBHOOKS)
    assert either.found(SLACK)[:2] == [new.id, old.id]


@pytest.mark.parametrize("task", ["Tidy this up", ""])
def test_a_note_on_the_file_in_hand_is_sent(either, task):
    wanted = either.add(WEBHOOKS, files=("src/billing/stripe.ts",))
    either.add(TESTS, files=("jest.config.js",))
    assert either.sent(task, files=("src/billing/stripe.ts",)) == [wanted.id]


def test_many_clear_matches_all_pass(either):
    services = [f"service{number}" for number in range(40)]
    for name in services:
        either.add(f"The webhook handler of {name} is wrapped in withSpan")
    assert len(either.sent("Which webhook handlers are wrapped in withSpan?", limit=40)) == 40


@pytest.mark.parametrize("origin", [{"tier": "passage"}, {"source": Source(type="git")}])
def test_an_import_on_its_subject_does_not_silence_a_note(either, origin):
    wanted = either.add(WEBHOOKS)
    changes = ["timeout", "retry count", "log line", "signature check", "error page", "rate limit"]
    for number in range(20):
        for change in changes:
            either.add(f"Version {number} moved the {change} of each webhook handler", **origin)
    assert wanted.id in either.sent(SLACK)
    assert either.sent(SLACK, among=[wanted.id]) == [wanted.id]
    assert either.sent("Restyle the button in src/ui/Button.tsx. Report what you changed.") == []
    either.forget(wanted)
    assert wanted.id not in either.found(SLACK)


def test_the_threshold_moves_the_gate_and_the_reason_names_it(library):
    library.add(WEBHOOKS)
    assert library.sent("Restyle the button", threshold=0)
    (held,) = library.rank(SLACK, threshold=0.99)
    assert not held.relevant
    assert "needs 0.99" in held.reason


def test_sections_of_instruction_files_are_judged_without_a_store(either):
    unstored = {"scope": "", "at": "", "recorded_at": "", "source": Source(type="instructions")}
    sections = [
        Memory(id=text, text=text, tier="passage", **unstored) for text in [WEBHOOKS, *OTHERS]
    ]
    judged = either.index.judge(Query(text=SLACK), sections)
    assert [each.memory.id for each in judged if each.relevant] == [WEBHOOKS]


def test_search_lifts_the_answer_that_followed_a_matching_question(either):
    said = {"at": "2025-03-01T09:00:00.000Z"}
    for text in ["A new colleague starts on Monday", "The new office opens in May", *OTHERS]:
        either.add(text)
    question = either.add("What did you name your new dog?", **said)
    answer = either.add("Biscuit!", **said)
    assert either.found("the name of the new dog")[:2] == [question.id, answer.id]
    assert answer.id not in either.sent("the name of the new dog")


def test_a_when_line_leads_from_a_symptom_to_its_cause(either):
    cause = "02:30 is repeated when the clocks go back, and the scheduler uses local time"
    wanted = either.add(cause, when="a nightly job ran twice; duplicate invoices in October")
    uncued = either.add(WEBHOOKS)
    for text in OTHERS:
        either.add(text, when="changing the shop's pages or prices")
    assert either.sent("Find out why the invoice job ran twice one night") == [wanted.id]
    assert either.sent(SLACK) == [uncued.id]


def test_an_error_that_was_met_finds_the_note_and_a_task_it_served_lifts_it(either):
    error = "ModuleNotFoundError: No module named 'click'"
    wanted = either.add("Use the virtual environment under .tox", cues=(error,))
    plain = either.add(WEBHOOKS, at="2026-01-05T10:00:00.000Z")
    used = either.add(WEBHOOKS, at=plain.at, cues=("Add a Teams channel for alerts",))
    assert either.sent(f"The import step stops with {error} on the runner") == [wanted.id]
    assert either.found("Add a webhook for alerts to a Discord channel")[:2] == [used.id, plain.id]


def test_a_misleading_note_fades_from_briefs_but_a_rule_or_a_pin_does_not(either):
    faded = either.add(WEBHOOKS, misled=5)
    kept = [either.add(WEBHOOKS, misled=5, **each) for each in ({"kind": "rule"}, {"pinned": True})]
    task = "Add a handler for Slack's webhook, and check its traces"
    assert set(either.sent(task)) == {each.id for each in kept}
    assert faded.id in either.found(task)


def test_near_misses_are_leads_only_for_a_task_on_the_project(library):
    for text in NOTES:
        library.add(text)
    ranked = [library.rank(task) for task in TASKS[:12]]
    leads = [[each for each in found if each.lead] for found in ranked]
    assert max(map(len, leads)) == 3
    assert not any(each.relevant for found in leads for each in found)
    for prompt in ("thanks, that looks good", "What is the capital of Australia?"):
        assert not any(each.lead or each.relevant for each in library.rank(prompt))


def test_a_symptom_in_the_project_s_words_is_heard_and_another_project_s_task_is_not(library):
    for text in NOTES:
        library.add(text)

    def heard(tasks):
        return fmean(any(c.relevant or c.lead for c in library.rank(task)) for task in tasks)

    def needing_a_note(name):
        rows = map(json.loads, (DATA.parent / name / "queries.jsonl").read_bytes().splitlines())
        return [row["query"] for row in rows if row["relevant"]][:30]

    assert heard(needing_a_note("storefront")) > 0.7
    assert heard(needing_a_note("ripgrep")) < 0.1


def test_a_note_with_nothing_to_do_with_the_task_is_no_lead_even_in_a_store_of_two(library):
    wanted = library.add("Avatar thumbnails are resized by the Sharp library")
    library.add("Invoice totals are rounded half-even in cents")
    ranked = library.rank("Resize avatar thumbnails to 64 pixels, and fix the blurry ones")
    assert [each.memory.id for each in ranked if each.relevant or each.lead] == [wanted.id]


def test_one_word_that_any_project_uses_is_no_match_but_a_name_is(either):
    for text in NOTES[:60]:
        either.add(text)
    either.add("The second retry waits, and the rest are dropped")
    named = either.add("Zookeeper must be up before the broker starts")
    assert either.sent("do the second one") == []
    assert either.sent("do the Zookeeper one") == [named.id]


@pytest.mark.parametrize("layout", ["{ask}\n{log}", "{log}\n{ask}", "{log}\n\n{ask}\n\n{log}"])
def test_a_question_beside_a_long_log_gets_its_note(either, layout):
    wanted = either.add(WEBHOOKS)
    for text in OTHERS:
        either.add(text)
    words = ["pool", "socket", "lease", "shard", "batch", "frame", "token", "queue", "mutex"]
    log = "\n".join(
        f"2026-03-01T10:{at % 60:02}:07Z INFO [{one}.{two}] {three} id={at} took {at % 17}ms"
        for at, (one, two, three) in enumerate(itertools.permutations(words, 3))
    )
    assert len(log) > 20_000
    ask = "why do the traces break in my new webhook handler?"
    assert either.sent(layout.format(ask=ask, log=log)) == [wanted.id]
