"""Progress bars and log lines, both on stderr."""

import logging
import sys
from collections.abc import Iterable
from typing import TypeVar

from tqdm import tqdm

T = TypeVar("T")

log = logging.getLogger("scriptgraph")


def progress(items: Iterable[T], what: str, total: int | None = None) -> Iterable[T]:
    """Show a bar with an estimate once the work has taken two seconds; seldom, where stderr is a log."""
    interval = 0.2 if sys.stderr.isatty() else 15
    return tqdm(items, desc=what, total=total, delay=2, mininterval=interval, maxinterval=60, leave=False)
