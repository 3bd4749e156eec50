"""Settings of the interpreter for a command that does one job and exits."""

import atexit
import gc
import os

# Allocations between garbage collections. Nearly all that such a command allocates lives until its
# end, and at Python's default of 700 the collector takes a tenth of its CPU.
GC_THRESHOLD = 100_000


def configure_for_one_job() -> None:
    """Call it before the auditor is imported."""
    gc.set_threshold(GC_THRESHOLD)
    atexit.register(gc.freeze)  # spares the last collection
    # Our matrices are too small to gain from threads, which would only spin as they wait.
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
