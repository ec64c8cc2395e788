"""The search index.

A memory's `features` are `saved` in the store, and go into a `segment` (`ids`, `postings` and
`row_vectors`) of its `scope_index`. The `cache` keeps those current. `upkeep` embeds what waits,
and writes `snapshots`, which are then `mapped`.
A query is cut into `parts`. The `encoded_query`, with how `routine` it is and what in it is
`usual`, gives a `shortlist`.
"""
