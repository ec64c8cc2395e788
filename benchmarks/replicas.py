"""Hand-offs between two replicas of a team server on PostgreSQL: no read may be stale."""

import secrets
from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor

from benchmarks.database import Database
from benchmarks.kit import Options, sandbox, table
from covey import Covey
from tests.support.team import TeamServer

_WRITERS = 8


def run(options: Options) -> None:
    rounds = options.size or (200 if options.quick else 10_000)
    with sandbox(model=False) as box, Database.running() as database:
        first, second = (
            TeamServer(box.home / name, "--rate", 0, database_url=database.url()) for name in "ab"
        )
        with first, second:
            key = first.key("hand-off", "team:hand-off")
            pair = [Covey(url=server.url, api_key=key) for server in (first, second)]
            stale = hand_off(pair, rounds=rounds, writers=_WRITERS)
    header = ["Hand-offs", "Writers", "Stale reads"]
    table("Two replicas on PostgreSQL", header, [[rounds, _WRITERS, stale]])


def hand_off(replicas: Sequence[Covey], *, rounds: int, writers: int) -> int:
    """Write to one replica and at once read from the other. Gives the number of stale reads.

    The search has no `min_seq`, so only an index that has caught up by itself can find the note.
    """

    def is_stale(number: int) -> bool:
        writer, reader = replicas[number % 2], replicas[1 - number % 2]
        word = "".join(secrets.choice("bcdfghjklmnpqrtvwxz") for _ in range(12))
        done = writer.write(f"The {word} job is ready", key=word)
        found = reader.search(word).memories
        packed = reader.pack("", min_seq=done.seq).memories
        return not all(done.id in [each.id for each in read] for read in (found, packed))

    with ThreadPoolExecutor(writers) as pool:
        return sum(pool.map(is_stale, range(rounds)))
