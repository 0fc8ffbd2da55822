"""Blocking until Doctor says that a node may go on. It needs no Ironic."""

import logging
import math
import time
import uuid
from collections.abc import Sequence
from http import HTTPStatus
from typing import Literal, Self

from keystoneauth1 import loading
from oslo_config import cfg

from doctor.client import Client, ClientError
from doctor.client.connection import Json
from doctor.plugins.ironic.options import SECTION

LOG = logging.getLogger(__name__)

Operation = Literal['deploy', 'clean', 'delete']

_REQUEST_TIMEOUT = 10
_FIRST_PAUSE = 0.1
_LONGEST_PAUSE = 1.0
# Doctor times a wait out first if it can, since it knows which port is late.
_GRACE = 5


class WaitError(Exception):
    """The node must not go on."""


class Waiter:
    def __init__(self, client: Client) -> None:
        self._client = client

    @classmethod
    def from_config(cls, conf: cfg.ConfigOpts) -> Self:
        options = conf[SECTION]
        # This follows `auth_section`, so it waits until conf is parsed.
        loading.register_auth_conf_options(conf, SECTION)
        auth = loading.load_auth_from_conf_options(conf, SECTION)
        if auth is None:
            raise cfg.RequiredOptError('auth_type', cfg.OptGroup(SECTION))
        session = loading.load_session_from_conf_options(
            conf,
            SECTION,
            auth=auth,
            timeout=options.timeout or _REQUEST_TIMEOUT,
        )
        client = Client(
            session,
            api_url=options.endpoint_override,
            interface=options.valid_interfaces,
            region_name=options.region_name,
        )
        return cls(client)

    def introduce(
        self, node_id: str, name: str | None, ports: Sequence[Json]
    ) -> None:
        """Tell Doctor the node's MACs before Neutron sends events with them.

        It may fail: a wait tells them again, and needs no event.
        """
        try:
            self._client.describe_node(node_id, ports, name)
        except ClientError as error:
            LOG.warning('Cannot tell Doctor of node %s: %s', node_id, error)

    def wait(
        self,
        node_id: str,
        name: str | None,
        operation: Operation,
        waiting_for: Sequence[str],
        ports: Sequence[Json],
        timeout: float,
    ) -> None:
        """Return only on Doctor's word. Silence is a failure."""
        wait_id, stored, in_reach = str(uuid.uuid4()), False, True
        end, pause = time.monotonic() + timeout, _FIRST_PAUSE

        def ask() -> Json:
            if stored:
                return self._client.node_wait(node_id, wait_id)
            return self._client.start_wait(
                node_id,
                wait_id,
                operation,
                waiting_for,
                ports,
                name=name,
                timeout=max(1, math.ceil(end - time.monotonic())),
            )

        while True:
            try:
                wait = ask()
            except ClientError as error:
                if not _may_pass(error):
                    raise WaitError(f'Doctor refused: {error}') from error
                obstacle = f'Doctor is out of reach: {error}'
                if in_reach:  # an outage is one line
                    LOG.warning('Node %s keeps waiting; %s', node_id, obstacle)
                in_reach = False
            else:
                stored, in_reach, obstacle = True, True, wait['reason']
                if wait['outcome'] == 'done':
                    LOG.info('Node %s goes on: %s', node_id, wait['reason'])
                    return
                if wait['outcome'] != 'waiting':
                    raise WaitError(wait['reason'])
            if time.monotonic() > end + min(timeout, _GRACE):
                raise WaitError(f'no verdict in {timeout:g} s; {obstacle}')
            time.sleep(pause)
            pause = min(pause * 1.5, _LONGEST_PAUSE)


def _may_pass(error: ClientError) -> bool:
    return (
        error.status is None
        or error.status == HTTPStatus.TOO_MANY_REQUESTS
        or error.status >= HTTPStatus.INTERNAL_SERVER_ERROR
    )
