"""What Doctor remembers of a port that the ML2 driver holds."""

import pydantic

from doctor.drivers.ml2 import Port


class Hold(pydantic.BaseModel, frozen=True):
    port: Port  # as last seen
    # The revisions at which its present addresses and binding were first seen.
    addressed_at: int
    bound_at: int
    # For each block that the rules ask for, the revision that it is about.
    wanted: dict[str, int] = {}
    fatal: list[str] = []  # entities whose trouble puts the port in ERROR
    over: bool = False

    def ended_at(self, revision: int) -> 'Hold':
        port = self.port.model_copy(update={'revision': revision})
        return self.model_copy(update={'port': port, 'over': True})
