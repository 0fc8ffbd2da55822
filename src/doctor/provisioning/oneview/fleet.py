"""Ironic's nodes beside their servers in OneView."""

from collections.abc import Iterable
from dataclasses import dataclass

from oslo_config import cfg

from doctor.core.config import ConfigError
from doctor.drivers.ironic import Ironic, Node
from doctor.drivers.oneview import allocation
from doctor.drivers.oneview.appliance import Appliance
from doctor.drivers.oneview.claim import Claim
from doctor.drivers.oneview.errors import SettingError
from doctor.drivers.oneview.options import SECTION, Settings
from doctor.drivers.oneview.ownership import Holding
from doctor.drivers.session import open_session


@dataclass(frozen=True)
class Sighting:
    node: Node
    claim: Claim
    holding: Holding


@dataclass(frozen=True)
class Stray:
    """A node whose server cannot be told."""

    node: Node
    problem: str


class Fleet:
    def __init__(self, conf: cfg.ConfigOpts) -> None:
        try:
            self.oneview = Appliance(Settings.from_config(conf))
        except SettingError as error:
            raise cfg.Error(str(error)) from None
        self._types = sorted(set(filter(None, conf[SECTION].hardware_types)))
        if not self._types:
            raise ConfigError(SECTION, 'hardware_types', 'must name a type')
        self.ironic = Ironic(open_session(conf), conf)

    def nodes(self) -> list[Node]:
        return [n for t in self._types for n in self.ironic.list_nodes(t)]

    def survey(self, nodes: Iterable[Node]) -> list[Sighting | Stray]:
        """It costs the pages of two lists, however many nodes there are."""
        claims = [(node, _claim_of(node)) for node in nodes]
        holdings = allocation.survey(
            self.oneview, [c for _, c in claims if isinstance(c, Claim)]
        )
        found: list[Sighting | Stray] = []
        for node, claim in claims:
            if isinstance(claim, Stray):
                found.append(claim)
            elif holding := holdings.get(node.uuid):
                found.append(Sighting(node, claim, holding))
            else:
                found.append(Stray(node, f'OneView has no {claim.server_uri}'))
        return found


def _claim_of(node: Node) -> Claim | Stray:
    try:
        return Claim.of(node.uuid, node.driver_info)
    except SettingError as error:
        return Stray(node, str(error))
