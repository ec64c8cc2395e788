"""The resident process that keeps the model and the indexes warm.

`process` listens, under a `watchdog`. The `dispatcher` takes each connection, completes its
caller's `database` address, and passes it to `hooks`, an operation or MCP. `ui` opens the page.
`heap` gives back freed memory.
"""
