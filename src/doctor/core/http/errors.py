"""Refusals, with the codes that clients may rely on."""

from collections.abc import Mapping

import pydantic


class ApiError(Exception):
    status = 500
    code = 'doctor.internal_error'

    def __init__(
        self, detail: str, headers: Mapping[str, str] | None = None
    ) -> None:
        super().__init__(detail)
        self.headers = dict(headers or {})


class BadRequestError(ApiError):
    status, code = 400, 'doctor.bad_request'


class UnauthorizedError(ApiError):
    status, code = 401, 'doctor.unauthorized'


class ForbiddenError(ApiError):
    status, code = 403, 'doctor.forbidden'


class NotFoundError(ApiError):
    status, code = 404, 'doctor.not_found'


class MethodNotAllowedError(ApiError):
    status, code = 405, 'doctor.method_not_allowed'


class ConflictError(ApiError):
    status, code = 409, 'doctor.conflict'


class TooLargeError(ApiError):
    status, code = 413, 'doctor.too_large'


class TooManyError(ApiError):
    status, code = 429, 'doctor.too_many_requests'


class UnavailableError(ApiError):
    status, code = 503, 'doctor.unavailable'


class Problem(pydantic.BaseModel):
    status: int
    code: str
    detail: str

    @classmethod
    def of(cls, error: ApiError) -> 'Problem':
        return cls(status=error.status, code=error.code, detail=str(error))


class Problems(pydantic.BaseModel):
    errors: list[Problem]
