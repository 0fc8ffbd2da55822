"""Taking batches of calls on the ledger, from either REST or RPC."""

from collections.abc import Sequence

from doctor.core import clock
from doctor.core.http import inputs
from doctor.core.http.errors import BadRequestError
from doctor.core.runtime import Runtime
from doctor.provisioning.blocks import calls
from doctor.provisioning.blocks.entry import (
    Act,
    Entry,
    Key,
    Outcome,
    TooManyBlocksError,
)
from doctor.provisioning.blocks.forms import Action, Addition, Report, Result
from doctor.provisioning.blocks.ledger import Entries, Ledger
from doctor.provisioning.blocks.ports.reader import PortReader
from doctor.provisioning.blocks.ports.rules import PORT

Call = Addition | Report


class Intake:
    def __init__(self, runtime: Runtime) -> None:
        self.ledger = Ledger(runtime)
        self.ports = PortReader(runtime)
        self.timeout: float = runtime.conf.provisioning.block_timeout

    def refresh(self, key: Key) -> None:
        """A port must not pass for free because Doctor has yet to hear."""
        if key.type == PORT:
            self.ledger.change_each([key], self.ports.look([key.id]))

    def take(
        self,
        action: Action,
        items: Sequence[object],
        by: str,
        project_id: str | None = None,
    ) -> list[Result]:
        """One transaction, and one result for each item."""
        good: dict[int, Call] = {}
        results: dict[int, Result] = {}
        for index, item in enumerate(items):
            try:
                form: type[Call] = Addition if action == 'add' else Report
                good[index] = inputs.parse(form, item)
            except BadRequestError as error:
                results[index] = _invalid(error)
        keys = {call.key for call in good.values()}
        # An agent may hear of a port before Doctor does, and reports once.
        update = self.ports.look([key.id for key in keys if key.type == PORT])

        def one(entry: Entry, call: Call) -> Result:
            act = Act(clock.now(), by, call.detail or '')
            try:
                outcome = (
                    calls.add(entry, call, act, self.timeout, project_id)
                    if isinstance(call, Addition)
                    else calls.report(entry, action, call, act)
                )
            except TooManyBlocksError as error:
                return _invalid(error)
            block = entry.block(call.entity)
            generation = block.generation if block else None
            return Result(outcome=outcome, generation=generation)

        def work(entries: Entries) -> Entries:
            for entry in entries.values():
                update(entry)
            for index, call in good.items():
                results[index] = one(entries[call.key], call)
            return entries

        entries = self.ledger.change(keys, work)
        for index, call in good.items():
            results[index].status = entries[call.key].status
        return [results[index] for index in range(len(items))]


def _invalid(error: Exception) -> Result:
    return Result(outcome=Outcome.INVALID, detail=str(error))
