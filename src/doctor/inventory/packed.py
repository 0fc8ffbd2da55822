"""Records by the hundred thousand, in little memory.

As objects, a large cloud's servers and ports would take 300 MB, and each full
run of the garbage collector would walk them all while a fault waits. No
class here locks, and none holds an object for each record that the
collector tracks.
"""

import collections
import itertools
import marshal
from collections.abc import Iterable
from typing import Any

Fields = tuple[Any, ...]

_REMEMBERED_DELETIONS = 50_000


class PackedRecords:
    """A record is fields that many have in common, and fields of its own.

    The former are kept once. The latter, text and numbers, are kept as bytes.
    The last byte names the latest snapshot that has listed the record.
    """

    def __init__(self) -> None:
        self._records: dict[str, bytes] = {}
        self._numbers: dict[Fields, int] = {}
        self._common: dict[int, Fields] = {}
        self._uses: collections.Counter[int] = collections.Counter()
        self._next_number = itertools.count()
        self._snapshot = b'\0'

    def __len__(self) -> int:
        return len(self._records)

    def __contains__(self, id: str) -> bool:
        return id in self._records

    def begin_snapshot(self) -> None:
        """All that are here now count as unlisted, until `mark_listed`."""
        self._snapshot = bytes([(self._snapshot[0] + 1) % 256])

    def mark_listed(self, id: str) -> None:
        if record := self._records.get(id):
            self._records[id] = record[:-1] + self._snapshot

    def unlisted(self) -> set[str]:
        snapshot = self._snapshot[0]
        return {id for id, r in self._records.items() if r[-1] != snapshot}

    def get(self, id: str) -> tuple[Fields, Fields] | None:
        if (record := self._records.get(id)) is None:
            return None
        number, own = _unpack(record)
        return self._common[number], own

    def put(self, id: str, common: Fields, own: Fields) -> None:
        if (number := self._numbers.get(common)) is None:
            number = self._numbers[common] = next(self._next_number)
            self._common[number] = common
        old = self._records.get(id)
        listed_in = old[-1:] if old else self._snapshot
        record = marshal.dumps((number, own)) + listed_in
        self._uses[number] += 1
        self._release(old)
        self._records[id] = record

    def remove(self, id: str) -> None:
        self._release(self._records.pop(id, None))

    def _release(self, record: bytes | None) -> None:
        if record is not None:
            number, _ = _unpack(record)
            self._uses[number] -= 1
            if not self._uses[number]:
                del self._uses[number], self._numbers[self._common.pop(number)]


class Index:
    """The ids under each key. Most keys may have only one."""

    def __init__(self) -> None:
        self._ids: dict[object, str | dict[str, str]] = {}

    def __getitem__(self, key: object) -> Iterable[str]:
        ids = self._ids.get(key, ())
        return (ids,) if isinstance(ids, str) else ids

    def kept(self, key: object, id: str) -> str:
        """The very string that is held for an id under this key."""
        ids = self._ids[key]
        return ids if isinstance(ids, str) else ids[id]

    def add(self, key: object, id: str) -> None:
        ids = self._ids.setdefault(key, id)
        if isinstance(ids, dict):
            ids.setdefault(id, id)
        elif ids != id:
            self._ids[key] = {ids: ids, id: id}

    def remove(self, key: object, id: str) -> None:
        ids = self._ids[key]
        if isinstance(ids, dict) and len(ids) > 1:
            del ids[id]
        else:
            del self._ids[key]


class Deletions(collections.OrderedDict[str, None]):
    """The latest ids to go, so that a late update does not bring one back."""

    def add(self, id: str) -> None:
        self[id] = None
        if len(self) > _REMEMBERED_DELETIONS:
            self.popitem(last=False)


def _unpack(record: bytes) -> tuple[int, Fields]:
    # The bytes come from `put` and never leave this process. marshal
    # ignores the last.
    return marshal.loads(record)  # type: ignore[no-any-return]  # noqa: S302
