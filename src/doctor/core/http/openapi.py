"""The OpenAPI document of a door, drawn from its routes."""

import collections
import importlib.metadata
import inspect
import json
import re
from collections.abc import Iterator, Sequence
from typing import Any

import pydantic
from pydantic.json_schema import JsonSchemaMode

from doctor.core.http.routes import Route

_VARIABLE = re.compile(r'<(\w+)>')
_TOKEN = {'type': 'apiKey', 'in': 'header', 'name': 'X-Auth-Token'}
_SCHEMAS = '#/components/schemas/'

Json = dict[str, Any]


def document(title: str, routes: Sequence[Route]) -> Json:
    # All in one pass, in which pydantic keeps apart types of the same name.
    drawn, shared = pydantic.TypeAdapter.json_schemas(
        [
            ((index, part), mode, pydantic.TypeAdapter(kind))
            for index, route in enumerate(routes)
            for part, kind, mode in _parts(route)
        ],
        ref_template=_SCHEMAS + '{model}',
    )
    schemas = shared.get('$defs', {})
    enums = {name: each for name, each in schemas.items() if 'enum' in each}
    parts: dict[int, Json] = collections.defaultdict(dict)
    for ((index, part), _), schema in drawn.items():
        parts[index][part] = schema
    paths: Json = collections.defaultdict(dict)
    for index, route in enumerate(routes):
        path = _VARIABLE.sub(r'{\1}', route.path)
        operation = _operation(route, parts[index], schemas)
        paths[path][route.method.lower()] = operation
    version = importlib.metadata.version('nfv-doctor')
    whole = {
        'openapi': '3.1.0',
        'info': {'title': title, 'version': version},
        'paths': paths,
        'components': {
            'schemas': {n: s for n, s in schemas.items() if n not in enums},
            'securitySchemes': {'token': _TOKEN},
        },
    }
    return _with_inline(enums, whole)


def _with_inline(enums: Json, whole: Json) -> Json:
    """Many are called State, and would be published under their modules."""

    def inline(node: Json) -> Json:
        name = node.get('$ref', '').removeprefix(_SCHEMAS)
        if name in enums:
            del node['$ref']
        return dict(enums.get(name, {}) | node)

    return dict(json.loads(json.dumps(whole), object_hook=inline))


def _parts(route: Route) -> Iterator[tuple[str, Any, JsonSchemaMode]]:
    if route.hints['return'] is not type(None):
        yield 'reply', route.hints['return'], 'serialization'
    if query := route.hints.get('query'):
        yield 'query', query, 'validation'
    if body := route.documented_body or route.hints.get('body'):
        yield 'body', body, 'validation'


def _operation(route: Route, parts: Json, schemas: Json) -> Json:
    success: Json = {'description': 'Success'}
    if 'reply' in parts:
        success |= _content(parts['reply'])
    parameters: list[Json] = [
        {
            'name': n,
            'in': 'path',
            'required': True,
            'schema': {'type': 'string'},
        }
        for n in _VARIABLE.findall(route.path)
    ]
    if 'query' in parts:
        query = schemas[parts['query']['$ref'].removeprefix(_SCHEMAS)]
        parameters += [
            {
                'name': name,
                'in': 'query',
                'required': name in query.get('required', ()),
                'schema': schema,
            }
            for name, schema in query['properties'].items()
        ]
    operation = {
        'summary': (inspect.getdoc(route.view) or '').partition('\n')[0],
        'parameters': parameters,
        'security': [{'token': []}] if route.identify else [],
        'responses': {
            str(route.status): success,
            'default': {'description': 'A refusal that names its cause'},
        },
    }
    if 'body' in parts:
        operation['requestBody'] = _content(parts['body'])
    return operation


def _content(schema: Json) -> Json:
    return {'content': {'application/json': {'schema': schema}}}
