"""The ledger by RPC. An answer means that the call is stored."""

from typing import Any, get_args

from doctor.core.http import inputs
from doctor.core.rpc import Context, exposed
from doctor.provisioning.blocks import forms
from doctor.provisioning.blocks.intake import Intake

Json = dict[str, Any]


class LedgerCalls:
    def __init__(self, intake: Intake) -> None:
        self._intake = intake

    @exposed
    def add_provisioning_component(
        self, context: Context, **call: Any
    ) -> Json:
        return self._one('add', call)

    @exposed
    def remove_provisioning_component(
        self, context: Context, **call: Any
    ) -> Json:
        return self._one('remove', call)

    @exposed
    def provisioning_complete(self, context: Context, **call: Any) -> Json:
        return self._one('complete', call)

    @exposed
    def provisioning_failed(self, context: Context, **call: Any) -> Json:
        return self._one('fail', call)

    @exposed
    def is_object_blocked(
        self, context: Context, entity: Any = None, **name: Any
    ) -> bool:
        """By that entity, if one is named; else by any."""
        key = inputs.parse(forms.ObjectName, name).key
        self._intake.refresh(key)
        blocks = self._intake.ledger.read([key])[key].open_blocks
        names = {block.entity.lower() for block in blocks}
        return str(entity).strip().lower() in names if entity else bool(names)

    @exposed
    def change_blocks(
        self, context: Context, action: Any, blocks: Any
    ) -> list[Json]:
        if action not in (actions := get_args(forms.Action)):
            raise ValueError(f'action must be one of {", ".join(actions)}')
        batch = inputs.parse(forms.Batch, {'blocks': blocks})
        return self._take(action, batch.blocks)

    def _one(self, action: forms.Action, call: Json) -> Json:
        (result,) = self._take(action, [call])
        if result['detail']:
            raise ValueError(result['detail'])
        return result

    def _take(self, action: forms.Action, items: list[Any]) -> list[Json]:
        results = self._intake.take(action, items, 'rpc')
        return [result.model_dump(mode='json') for result in results]
