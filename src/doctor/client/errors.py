"""Why a call failed."""

from typing import Literal

Party = Literal['Keystone', 'doctor-api', 'doctor-monitor']


class ClientError(Exception):
    """`status` and `code` are set when it was Doctor that refused."""

    def __init__(
        self, detail: str, status: int | None = None, code: str | None = None
    ) -> None:
        super().__init__(detail)
        self.status = status
        self.code = code


class NoAnswerError(ClientError):
    """Doctor has said nothing: the call ended at, or before, `party`."""

    def __init__(self, party: Party, detail: str) -> None:
        super().__init__(detail)
        self.party = party


def not_found(what: str, name: str) -> ClientError:
    return ClientError(f'there is no {what} {name!r}', 404, 'doctor.not_found')
