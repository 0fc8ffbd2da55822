"""Provisioning blocks by REST."""

from collections.abc import Sequence

from doctor.client.connection import (
    Connection,
    Json,
)
from doctor.client.ledger import Action, LedgerCalls

_ROOT = '/v1/provisioning'


class BlockCalls(Connection, LedgerCalls):
    def change_blocks(
        self, action: Action, blocks: Sequence[Json]
    ) -> list[Json]:
        path, body = f'{_ROOT}/blocks/{action}', {'blocks': list(blocks)}
        return list(self._api.call('POST', path, json=body)['results'])

    def is_object_blocked(
        self, object_id: str, object_type: str, entity: str | None = None
    ) -> bool:
        found = self.provisioning_objects(
            object_id=object_id, object_type=object_type
        )
        names = {
            block['entity'].lower()
            for each in found
            for block in each['blocks']
            if block['state'] not in ('done', 'removed')
        }
        return entity.strip().lower() in names if entity else bool(names)

    def provisioning_objects(
        self,
        *,
        object_id: str | None = None,
        object_type: str | None = None,
        status: str | None = None,
        limit: int | None = None,
    ) -> list[Json]:
        return self._api.collect(
            f'{_ROOT}/objects',
            'key',
            limit,
            object_id=object_id,
            object_type=object_type,
            status=status,
        )

    def delete_provisioning_object(
        self, object_id: str, object_type: str
    ) -> None:
        """It does not complete, and later reports find it `gone`."""
        self._api.delete(
            f'{_ROOT}/objects', object_id=object_id, object_type=object_type
        )

    def blocks(
        self,
        *,
        object_id: str | None = None,
        object_type: str | None = None,
        entity: str | None = None,
        state: str | None = None,
        all: bool = False,
        limit: int | None = None,
    ) -> list[Json]:
        """The open ones, unless `all` or a `state` is asked for."""
        return self._api.collect(
            f'{_ROOT}/blocks',
            'id',
            limit,
            object_id=object_id,
            object_type=object_type,
            entity=entity,
            state=state,
            all=all,
        )

    def agents(self) -> list[Json]:
        return list(self._api.call('GET', f'{_ROOT}/agents')['agents'])

    def forget_agent(self, entity: str, host: str) -> None:
        """No port waits for it any longer, until it starts again."""
        self._api.delete(f'{_ROOT}/agents', entity=entity, host=host)
