"""The OpenAPI document of a door, drawn from its routes."""

import collections
import importlib.metadata
import inspect
import re
from collections.abc import Iterable
from typing import Any

import pydantic
from pydantic.json_schema import JsonSchemaMode

from doctor.core.http.routes import Route

_VARIABLE = re.compile(r'<(\w+)>')
_TOKEN = {'type': 'apiKey', 'in': 'header', 'name': 'X-Auth-Token'}


def document(title: str, routes: Iterable[Route]) -> dict[str, Any]:
    schemas: dict[str, Any] = {}
    paths: dict[str, Any] = collections.defaultdict(dict)
    for route in routes:
        path = _VARIABLE.sub(r'{\1}', route.path)
        paths[path][route.method.lower()] = _operation(route, schemas)
    version = importlib.metadata.version('nfv-doctor')
    return {
        'openapi': '3.1.0',
        'info': {'title': title, 'version': version},
        'paths': paths,
        'components': {
            'schemas': schemas,
            'securitySchemes': {'token': _TOKEN},
        },
    }


def _operation(route: Route, schemas: dict[str, Any]) -> dict[str, Any]:
    def schema_of(kind: Any, mode: JsonSchemaMode) -> dict[str, Any]:
        schema = pydantic.TypeAdapter(kind).json_schema(
            mode=mode, ref_template='#/components/schemas/{model}'
        )
        schemas.update(schema.pop('$defs', {}))
        return schema

    def content(kind: Any, mode: JsonSchemaMode) -> dict[str, Any]:
        media = {'schema': schema_of(kind, mode)}
        return {'content': {'application/json': media}}

    success: dict[str, Any] = {'description': 'Success'}
    if route.hints['return'] is not type(None):
        success |= content(route.hints['return'], 'serialization')
    parameters: list[dict[str, Any]] = [
        {
            'name': n,
            'in': 'path',
            'required': True,
            'schema': {'type': 'string'},
        }
        for n in _VARIABLE.findall(route.path)
    ]
    if query := route.hints.get('query'):
        fields = schema_of(query, 'validation')['properties']
        parameters += [
            {'name': name, 'in': 'query', 'schema': schema}
            for name, schema in fields.items()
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
    if body := route.documented_body or route.hints.get('body'):
        operation['requestBody'] = content(body, 'validation')
    return operation
