"""OneView's resources, as far as sharing a server needs them."""

from dataclasses import dataclass
from typing import Any, Self

from doctor.drivers.oneview.errors import SettingError


@dataclass(frozen=True)
class Server:
    uri: str
    name: str
    profile_uri: str | None
    state: str
    power: str
    type_uri: str | None = None
    group_uri: str | None = None  # a blade's enclosure group

    @classmethod
    def of(cls, body: dict[str, Any]) -> Self:
        return cls(
            uri=body['uri'],
            name=body['name'],
            profile_uri=body.get('serverProfileUri') or None,
            state=body['state'],
            power=body['powerState'],
            type_uri=body.get('serverHardwareTypeUri'),
            group_uri=body.get('serverGroupUri'),
        )


@dataclass(frozen=True)
class Profile:
    uri: str
    name: str
    server_uri: str | None
    state: str = 'Normal'
    in_progress: bool = False
    template_uri: str | None = None

    @classmethod
    def of(cls, body: dict[str, Any]) -> Self:
        return cls(
            uri=body['uri'],
            name=body['name'],
            server_uri=body.get('serverHardwareUri') or None,
            state=body['state'],
            in_progress=bool(body.get('inProgress')),
            template_uri=body.get('serverProfileTemplateUri') or None,
        )


@dataclass(frozen=True)
class Template:
    uri: str
    name: str
    type_uri: str | None
    group_uri: str | None
    mac_type: str | None

    @classmethod
    def of(cls, body: dict[str, Any]) -> Self:
        return cls(
            uri=body['uri'],
            name=body['name'],
            type_uri=body.get('serverHardwareTypeUri'),
            group_uri=body.get('enclosureGroupUri'),
            mac_type=body.get('macType'),
        )

    def require_fit(self, server: Server) -> None:
        """Fail unless Ironic could use the server with this template."""
        if self.type_uri != server.type_uri:
            misfit = 'it is for another type of hardware'
        elif self.group_uri != server.group_uri:
            misfit = 'it is for another enclosure group'
        elif self.mac_type == 'Virtual':
            misfit = "its virtual MACs would not be those of the node's ports"
        else:
            return
        raise SettingError(
            f'template {self.name} does not suit server {server.name}: '
            f'{misfit}'
        )


def same(uri: str | None, other: str | None) -> bool:
    """People copy ids in either case."""
    return bool(uri and other and uri.lower() == other.lower())
