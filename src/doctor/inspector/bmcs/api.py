"""Enrolling a host's BMC, for operators."""

import pydantic

from doctor.core.database import Database
from doctor.core.http import inputs
from doctor.core.http.auth import Caller, Keystone
from doctor.core.http.routes import Route
from doctor.inspector import naming, policy, views
from doctor.inspector.bmcs import enrolling
from doctor.inspector.outside import Slots
from doctor.inventory.queries import HostDirectory


class Enrolment(inputs.Input):
    serial: inputs.Name | None = pydantic.Field(
        None, description='refuse if the BMC gives another'
    )


class BmcsApi:
    def __init__(self, db: Database, slots: Slots) -> None:
        self._db = db
        self._slots = slots
        self._hosts = HostDirectory()

    def routes(self, keystone: Keystone) -> list[Route]:
        path = '/v1/hosts/<host>/enrol'
        return [Route('POST', path, self.enrol, keystone.identify)]

    def enrol(self, caller: Caller, host: str, body: Enrolment) -> views.Bmc:
        """Read the host's BMC now, and trust its serial number from now on."""
        caller.require(policy.ENROL)
        with self._db.read() as connection:
            name = naming.require_host(connection, self._hosts, host).name
        with self._slots.waiting_for('a BMC'):
            status = enrolling.enrol(self._db, name, caller.name, body.serial)
        return views.Bmc.model_validate(status)
