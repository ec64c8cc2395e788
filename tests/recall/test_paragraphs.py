from covey.model import Memory
from covey.recall.episodes.paragraphs import paragraphs

SENTENCES = [f"Worker pool {n} drains first and then reports its state." for n in range(60)]


def pieces(said):
    episode = Memory(id="m", scope="", text=f"Agent: {said}", at="", recorded_at="")
    return [each.text for each in paragraphs(episode)]


def test_a_paragraph_of_prose_stays_whole_where_a_list_of_its_length_is_split():
    assert pieces(" ".join(SENTENCES[:15])) == [" ".join(SENTENCES[:15])]
    assert len(pieces("\n".join(f"- {each}" for each in SENTENCES[:15]))) > 2


def test_very_long_prose_is_split_between_sentences_and_loses_none():
    found = pieces(" ".join(SENTENCES))
    assert len(found) > 1
    assert all(each.endswith("state.") for each in found)
    assert " ".join(found) == " ".join(SENTENCES)
