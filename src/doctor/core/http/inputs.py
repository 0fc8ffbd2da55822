"""Turning a request's bytes into checked values, or into a clear refusal."""

import json
import math
from collections.abc import Iterable
from typing import Annotated, Any, TypeVar, get_origin

import flask
import pydantic
import werkzeug.exceptions

from doctor.core import schema
from doctor.core.http.errors import BadRequestError, TooLargeError

MAX_BODY_BYTES = 1024 * 1024
MAX_DEPTH = 20
MAX_PAGE = 1000

T = TypeVar('T', bound=pydantic.BaseModel)


def _without_nul(text: str) -> str:
    if '\0' in text:  # PostgreSQL cannot store it
        raise ValueError('text must not contain a NUL character')
    return text


def text_up_to(length: int) -> tuple[object, object]:
    return (
        pydantic.StringConstraints(max_length=length),
        pydantic.AfterValidator(_without_nul),
    )


Id = Annotated[str, *text_up_to(64)]
Name = Annotated[str, *text_up_to(schema.NAME_LENGTH)]
Prose = Annotated[str, *text_up_to(2000)]
# For the words of a Literal.
ANY_CASE = pydantic.BeforeValidator(
    lambda word: word.strip().lower() if isinstance(word, str) else word
)


class Input(pydantic.BaseModel, extra='forbid'):
    """A body or query string in which an unknown field is a mistake."""


class Page(Input):
    limit: int = pydantic.Field(MAX_PAGE, ge=1, le=MAX_PAGE)
    marker: Name | None = None


def read_query(model: type[pydantic.BaseModel]) -> dict[str, Any]:
    """The query string, in which the model's lists are repeated keys."""
    lists = {
        field.alias or name
        for name, field in model.model_fields.items()
        if get_origin(field.annotation) is list
    }
    given = flask.request.args
    return {k: given.getlist(k) if k in lists else given[k] for k in given}


def read_json() -> Any:
    """The request's body, whatever its Content-Type claims; None if empty."""
    if (packing := flask.request.content_encoding) not in (None, 'identity'):
        raise BadRequestError(f'Content-Encoding {packing} is not supported')
    try:
        return load_json(flask.request.get_data(), 'the body')
    except werkzeug.exceptions.RequestEntityTooLarge:
        problem = f'the body is larger than {MAX_BODY_BYTES} bytes'
        raise TooLargeError(problem) from None


def load_json(text: bytes | str, what: str) -> Any:
    try:
        return json.loads(text) if text.strip() else None
    except UnicodeDecodeError as error:
        problem = f'is not UTF-8 text (at byte {error.start})'
    except json.JSONDecodeError as error:
        problem = f'is not valid JSON: {error}'
    except ValueError:
        problem = 'has a number with thousands of digits'
    except RecursionError:
        problem = f'is nested more than {MAX_DEPTH} levels deep'
    raise BadRequestError(f'{what} {problem}')


def parse(model: type[T], value: object) -> T:
    if not (isinstance(value, dict) or issubclass(model, pydantic.RootModel)):
        raise BadRequestError(f'expected a JSON object, not {kind_of(value)}')
    _check_storable(value)
    try:
        return model.model_validate(value)
    except pydantic.ValidationError as error:
        problems = map(_describe, error.errors()[:5])
        raise BadRequestError('; '.join(problems)) from None


def kind_of(value: object) -> str:
    kinds = {str: 'text', list: 'a list', dict: 'an object', bool: 'a boolean'}
    return 'nothing' if value is None else kinds.get(type(value), 'a number')


def _check_storable(value: object, depth: int = 1) -> None:
    """Refuse what Python's JSON lets in but nothing else can take."""
    children: Iterable[object] = ()
    if isinstance(value, dict | list) and depth > MAX_DEPTH:
        raise BadRequestError(f'nested more than {MAX_DEPTH} levels deep')
    if isinstance(value, dict):
        children = [*value, *value.values()]
    elif isinstance(value, list):
        children = value
    elif isinstance(value, float) and not math.isfinite(value):
        raise BadRequestError(f'{value} is not a JSON number')
    elif isinstance(value, str):
        try:
            value.encode()
        except UnicodeEncodeError:
            raise BadRequestError('text holds half a surrogate pair') from None
    for child in children:
        _check_storable(child, depth + 1)


def _describe(problem: Any) -> str:
    field = '.'.join(map(str, problem['loc']))[:100]
    message = problem['msg'].removeprefix('Value error, ')
    if problem['type'] == 'model_type':  # pydantic would name our class
        message = 'Input should be an object'
    elif problem['type'] == 'extra_forbidden':
        message = 'Unknown field'
    return f'{field}: {message}' if field else str(message)
