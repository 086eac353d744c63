"""Keeping Python's garbage collector out of the way of large suites."""

import gc
from collections.abc import Iterator
from contextlib import contextmanager

THRESHOLD = 200_000


@contextmanager
def rare_collections() -> Iterator[None]:
    """A decorator, or a context, for work among millions of small objects that are in no cycle.

    At its usual pace the collector goes through all of them again and again, which doubles the time of a large run.
    """
    before = gc.get_threshold()
    gc.set_threshold(THRESHOLD)
    try:
        yield
    finally:
        gc.set_threshold(*before)
