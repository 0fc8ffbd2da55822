"""Which servers are evacuated, how each ends, and in what order. No I/O."""

import contextlib
import fnmatch
import re
import uuid
from collections.abc import Collection, Iterable, Mapping, Sequence
from dataclasses import dataclass
from typing import Final

from oslo_config import cfg
from oslo_utils import strutils

from doctor.core.config import ConfigError
from doctor.drivers.nova.moves import Guest
from doctor.inspector.recovery.server_plan import TASKS_TO_RESPECT

# Nova evacuates these only from error, and they then start.
NEED_RESET: Final = ('paused', 'rescued')
# What a server was before the fault, and what it is after its evacuation.
ENDS_AS: Final = {
    'active': 'active',
    'stopped': 'stopped',
    **dict.fromkeys(NEED_RESET, 'stopped'),
}
_STAYS: Final = {
    'suspended': 'it is suspended, and would lose its saved memory',
    'resized': 'its resize is neither confirmed nor reverted',
    'error': 'it was in error before the fault',
}
_MAX_PRIORITY = 1000


@dataclass(frozen=True)
class Rules:
    enabled: bool = False
    metadata_keys: Sequence[str] = ()
    projects: Collection[str] = ()
    by_default: bool = False
    excluded_projects: Collection[str] = ()
    excluded_hosts: Collection[str] = ()
    excluded_flavors: Collection[str] = ()
    urgent_projects: Collection[str] = ()
    priority_key: str = ''
    may_reset: bool = True

    @classmethod
    def of(cls, conf: cfg.ConfigOpts) -> 'Rules':
        own = conf.evacuation
        return cls(
            enabled=own.enabled,
            metadata_keys=[key for key in own.metadata_keys if key],
            projects=_ids(own, 'projects'),
            by_default=own.by_default,
            excluded_projects=_ids(own, 'excluded_projects'),
            excluded_hosts=_words(own.excluded_hosts),
            excluded_flavors=_words(own.excluded_flavors, r'[;\n]'),
            urgent_projects=_ids(own, 'urgent_projects'),
            priority_key=own.priority_key,
            may_reset=conf.inspector.reset_servers,
        )

    def concerns(self, guest: Guest) -> bool:
        """Whether its owner expects it to be evacuated, or to hear why not."""
        if not self.enabled:
            return False
        if (said := self._said(guest)) is not None:
            return _truth(said[1]) is not False
        project = _id(guest.server.project_id)
        chosen = self.by_default or project in self.projects
        return chosen and not self._is_excluded(guest)

    def obstacle(self, guest: Guest, was: str) -> str | None:
        """Why it stays, in words for its owner. `was` is before any reset."""
        task, said = guest.server.task or '', self._said(guest)
        if not self.concerns(guest):
            return 'it is not opted in'
        if self._is_excluded(guest):
            return "the cloud's operators have excluded it"
        if said and _truth(said[1]) is None:
            return f'its metadata {said[0]} is neither true nor false'
        if task.startswith(TASKS_TO_RESPECT):
            return f'its task is {task}'
        if was not in ENDS_AS:
            return _STAYS.get(was, f'it is {was}')
        if guest.server.state in NEED_RESET and not self.may_reset:
            return f'it is {was}, and may not be reset'
        return None

    def rank(self, guest: Guest, was: str) -> int:
        """The highest goes first."""
        priority = 0
        with contextlib.suppress(ValueError):
            priority = int(_lookup(guest.metadata, self.priority_key) or 0)
        urgent = _id(guest.server.project_id) in self.urgent_projects
        tier = 2 * (was == 'active') + urgent
        within = max(-_MAX_PRIORITY, min(priority, _MAX_PRIORITY))
        return tier * 10 * _MAX_PRIORITY + within

    def _said(self, guest: Guest) -> tuple[str, str] | None:
        for key in self.metadata_keys:
            if (value := _lookup(guest.metadata, key)) is not None:
                return key, value
        return None

    def _is_excluded(self, guest: Guest) -> bool:
        server = guest.server
        host = server.host or ''
        return (
            _id(server.project_id) in self.excluded_projects
            or _fits([host, host.partition('.')[0]], self.excluded_hosts)
            or _fits([server.flavor.name], self.excluded_flavors)
        )


def _lookup(metadata: Mapping[str, str], key: str) -> str | None:
    folded = {name.strip().lower(): value for name, value in metadata.items()}
    return folded.get(key.lower())


def _truth(value: str) -> bool | None:
    try:
        return bool(strutils.bool_from_string(value, strict=True))
    except ValueError:
        return None


def _fits(names: Iterable[str], patterns: Iterable[str]) -> bool:
    lowered = [name.lower() for name in names]
    return any(fnmatch.filter(lowered, pattern) for pattern in patterns)


def _words(items: Iterable[str], separator: str = r'[;\s]') -> list[str]:
    words = (word for item in items for word in re.split(separator, item))
    return [word.strip().lower() for word in words if word.strip()]


def _id(text: str) -> str:
    return text.replace('-', '').lower()


def _ids(options: cfg.ConfigOpts.GroupAttr, name: str) -> frozenset[str]:
    """A project's name would silently match nothing, so it is refused."""
    for word in (words := _words(options[name])):
        try:
            uuid.UUID(word)
        except ValueError:
            problem = f'{word!r} is no id; `openstack project show` gives it'
            raise ConfigError('evacuation', name, problem) from None
    return frozenset(map(_id, words))
