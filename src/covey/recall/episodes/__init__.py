"""Recall of episodes, in two steps.

`scores` rates each episode for a query, `matches` takes the best, and `stretches` gathers them with
what was said after. `worth` weighs their `paragraphs`, and `quotes` chooses which to send.
`failures` matches an error to its fix.
"""

from covey.recall.episodes.quotes import quote
from covey.recall.episodes.stretches import Stretch, find_stretches

__all__ = ["Stretch", "find_stretches", "quote"]
