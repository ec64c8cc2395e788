"""Recall of episodes, in two steps.

`scores` rates each episode for a query, and `stretches` gathers the best with what was said after
them. `worth` weighs their `paragraphs`, and `quotes` chooses which to send. `failures` matches an
error to its fix.
"""

from covey.recall.episodes.quotes import quote
from covey.recall.episodes.stretches import Stretch, find_stretches

__all__ = ["Stretch", "find_stretches", "quote"]
