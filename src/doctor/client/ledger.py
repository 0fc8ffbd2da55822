"""The ledger's calls, the same by REST and by RPC.

Their arguments are in the order that Neutron's functions have. Each returns
its `outcome`, the block's `generation` and the object's `status`.
"""

import abc
from collections.abc import Sequence
from typing import Literal

from doctor.client.connection import (
    Json,
)
from doctor.client.errors import ClientError

Action = Literal['add', 'complete', 'fail', 'remove']


class LedgerCalls(abc.ABC):
    @abc.abstractmethod
    def change_blocks(
        self, action: Action, blocks: Sequence[Json]
    ) -> list[Json]:
        """Up to 1,000 calls in one transaction, with a result for each."""

    @abc.abstractmethod
    def is_object_blocked(
        self, object_id: str, object_type: str, entity: str | None = None
    ) -> bool:
        """By that entity, if one is named; else by any."""

    def add_provisioning_component(
        self,
        object_id: str,
        object_type: str,
        entity: str,
        *,
        generation: int | None = None,
        timeout: float | None = None,
        project_id: str | None = None,
    ) -> Json:
        """Only with a `generation` is it safe to repeat after the report."""
        return self._one(
            'add',
            block(object_id, object_type, entity, generation=generation),
            timeout=timeout,
            project_id=project_id,
        )

    def remove_provisioning_component(
        self,
        object_id: str,
        object_type: str,
        entity: str,
        *,
        generation: int | None = None,
        detail: str | None = None,
    ) -> Json:
        """If no other block is left, the object completes."""
        which = block(object_id, object_type, entity, generation=generation)
        return self._one('remove', which, detail=detail)

    def provisioning_complete(
        self,
        object_id: str,
        object_type: str,
        entity: str,
        *,
        generation: int | None = None,
        detail: str | None = None,
    ) -> Json:
        which = block(object_id, object_type, entity, generation=generation)
        return self._one('complete', which, detail=detail)

    def provisioning_failed(
        self,
        object_id: str,
        object_type: str,
        entity: str,
        *,
        generation: int | None = None,
        detail: str | None = None,
    ) -> Json:
        """The block stays, and the entity may still complete it."""
        which = block(object_id, object_type, entity, generation=generation)
        return self._one('fail', which, detail=detail)

    def _one(self, action: Action, which: Json, **more: object) -> Json:
        (result,) = self.change_blocks(action, [which | more])
        if result['outcome'] == 'invalid':
            raise ClientError(result['detail'], 400, 'doctor.bad_request')
        return result


def block(id: str, type: str, entity: str, **more: object) -> Json:
    return {'object_id': id, 'object_type': type, 'entity': entity, **more}
