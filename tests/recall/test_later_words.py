"""An earlier statement is never quoted without the later one that overrules it."""

from dataclasses import replace

import pytest

from covey.recall import Query
from covey.recall.episodes import find_stretches, quote
from covey.service.episodes import worth_pushing

pytestmark = pytest.mark.usefixtures("no_model")

TASK = Query(text="The payment gateway blocks us with 429s. Restore the number of retry attempts.")
TWO = (
    "User: The payment gateway blocks us with 429s. Restore the number of retry attempts.\n\n"
    "Agent: The retry loop now makes two attempts against the payment gateway."
)
SIX = (
    "User: The window of the payment gateway grew last week, and support wants to see the retry "
    "attempts go up to six from today.\n\nAgent: Six it is."
)
FAILURE = "Command: pytest\n\nError: payment gateway retry attempts blocks 429s\n\nFix: A rerun."


def say(library, session, *texts, day=1):
    return [
        library.add(
            text,
            tier="episode",
            kind="failure" if text == FAILURE else "exchange",
            heading="What came before",
            session=session,
            at=f"2025-03-0{day}T09:{minute:02}:00.000Z",
        )
        for minute, text in enumerate(texts)
    ]


def stretches(library):
    with library.index.episodes(TASK, [library.scope]) as view:
        return find_stretches(view, wanted=worth_pushing)


def quoted(found, budget=600):
    return "\n".join(each.quote for each in quote(found, budget, reason=""))


def test_a_failure_after_the_last_word_does_not_take_its_place(library):
    _, six, _ = say(library, "a", TWO, SIX, FAILURE)
    [stretch] = stretches(library)
    assert stretch.last.id == six.id


def test_a_failure_before_the_users_reply_does_not_hide_it(library):
    say(library, "a", TWO, FAILURE, "User: No, keep it at four.\n\nAgent: Kept.")
    assert "keep it at four" in quoted(stretches(library))


@pytest.mark.parametrize("turns", [5, 15])
def test_a_long_conversation_does_not_crowd_out_the_one_that_amends_it(library, turns):
    say(library, "a", *(f"{TWO} Round {number}." for number in range(turns)))
    say(library, "b", f"User: {TASK.text} Make it six.\n\nAgent: Done.", day=2)
    text = quoted(stretches(library))
    assert text.index("six") < text.index("Said before") < text.index("two attempts")


def test_of_an_amending_conversation_it_is_the_amendment_that_is_quoted(library):
    say(library, "a", TWO)
    six, aside = say(
        library, "b", SIX, "User: Never log the payment gateway's 429s, since they flood us.", day=2
    )
    first, later = stretches(library)
    # As if the aside were on another subject, and the amendment seemed worth little.
    scores = {six.id: -9, aside.id: 9}
    later = replace(later, best=six, last=six, episodes=(six, aside), scores=scores, replies={})
    text = quoted([replace(first, later=six.id), later])
    assert "two attempts" in text and "six" in text.lower()
