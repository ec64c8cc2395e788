"""covey's benchmarks. Each module with a `run(options)` is one; see docs/benchmarks.md."""

import os

# As the daemon has it. Threads that wait for each other cost ranking more than they save.
os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
