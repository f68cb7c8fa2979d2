"""Retention, pruning, removing orphaned objects, and finishing erasures.

Each is a generator that does a little at a time, and yields what kind of thing it has removed and how many.
"""

from collections.abc import Iterator

Steps = Iterator[tuple[str, int]]
