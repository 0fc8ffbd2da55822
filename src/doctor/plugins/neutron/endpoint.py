"""The calls that Doctor makes on the driver. Each is safe to repeat."""

import logging
from typing import Any

from neutron_lib import context as contexts
from neutron_lib.plugins import directory

from doctor.plugins.neutron import blocks, facts

LOG = logging.getLogger(__name__)


class Endpoint:
    def held_port_ids(self, context: Any) -> list[str]:
        return blocks.held_port_ids()

    def describe_ports(
        self, context: Any, port_ids: list[str]
    ) -> list[facts.Json]:
        return facts.by_id(port_ids)

    def find_ports(
        self, context: Any, host: str, id_prefixes: list[str], macs: list[str]
    ) -> list[facts.Json]:
        return facts.on_host(host, id_prefixes, macs)

    def release_ports(
        self, context: Any, revisions: dict[str, int]
    ) -> dict[str, int]:
        free = {}
        for id, revision in revisions.items():
            try:
                if (current := blocks.release(id, revision)) is not None:
                    free[id] = current
            except Exception:  # one port must not hold up the others
                LOG.exception('Cannot release port %s for Doctor', id)
        blocks.complete_again_soon(
            {id: seen for id, seen in free.items() if seen == revisions[id]}
        )
        return free

    def fail_ports(self, context: Any, revisions: dict[str, int]) -> None:
        for port in facts.by_id(list(revisions)):
            if port['held'] and port['revision'] == revisions[port['id']]:
                directory.get_plugin().update_port_status(
                    contexts.get_admin_context(), port['id'], 'ERROR'
                )
