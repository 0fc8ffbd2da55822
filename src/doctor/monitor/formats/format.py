"""What a format is."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any

from doctor.monitor.reports import Report


def one_or_many(body: object) -> Sequence[object]:
    return body if isinstance(body, list) else [body]


@dataclass(frozen=True)
class Format:
    """`split` finds the items in a JSON body, and `parse` reads one.

    They are apart so that one bad item does not lose the others.
    """

    parse: Callable[[dict[str, Any]], Report]
    split: Callable[[Any], Sequence[object]] = one_or_many
