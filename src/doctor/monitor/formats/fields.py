"""Reading a few fields of a JSON object, and ignoring all the others."""

from typing import Any

from doctor.core import schema
from doctor.core.http import inputs
from doctor.core.http.errors import BadRequestError


class Fields:
    """Keys match in any letter case. Absent, null and blank are the same."""

    def __init__(self, value: object, path: str = '') -> None:
        self._path = path and f'{path}.'
        if not isinstance(value, dict):
            problem = f'expected a JSON object, not {inputs.kind_of(value)}'
            raise BadRequestError(f'{path}: {problem}' if path else problem)
        self._values: dict[str, list[Any]] = {}
        for key, content in value.items():
            self._values.setdefault(key.strip().lower(), []).append(content)

    def keys(self) -> list[str]:
        return list(self._values)

    def get(self, key: str) -> Any:
        first, *others = self._values.get(key.lower(), [None])
        if any(other != first for other in others):
            raise self.refusal(key, 'is given twice, differently')
        return first

    def child(self, key: str) -> 'Fields':
        value = self.get(key)
        return Fields({} if value is None else value, self._path + key)

    def items(self, key: str) -> list[Any]:
        value = self.get(key)
        if isinstance(value, dict):
            return [value]
        if not isinstance(value, list):
            kind = inputs.kind_of(value)
            raise self.refusal(key, f'expected a list, not {kind}')
        return value

    def name(self, *keys: str) -> str:
        """The first of the keys that has a value."""
        return next(filter(None, map(self._name, keys)), '')

    def word(self, *keys: str) -> str:
        return self.name(*keys).lower()

    def required(self, key: str) -> str:
        if name := self._name(key):
            return name
        raise self.refusal(key, 'Field required')

    def prose(self, *keys: str) -> str:
        """Nothing depends on it, so it is never a cause for refusal."""
        found = (v for key in keys for v in self._values.get(key.lower(), ()))
        texts = (text.strip() for text in found if isinstance(text, str))
        return next(filter(None, texts), '')

    def refusal(self, key: str, problem: str) -> BadRequestError:
        return BadRequestError(f'{self._path}{key[:100]}: {problem}')

    def _name(self, key: str) -> str:
        value = self.get(key)
        if isinstance(value, dict | list):
            kind = inputs.kind_of(value)
            raise self.refusal(key, f'expected text, not {kind}')
        name = '' if value is None else str(value).strip()
        if len(name) > schema.NAME_LENGTH:
            limit = schema.NAME_LENGTH
            raise self.refusal(key, f'has more than {limit} characters')
        if '\0' in name:
            raise self.refusal(key, 'must not contain a NUL character')
        return name
