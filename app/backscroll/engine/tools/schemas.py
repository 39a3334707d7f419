"""Rewrites an integration's schema into one that every provider accepts."""

import orjson
from msgspec.structs import replace

from backscroll.text import start_of
from backscroll_scanner.reader_kit.values import Json, as_dict, as_dicts, as_list, as_text
from backscroll_scanner.readers.backscroll.records import Declaration

_REFUSED_AT_THE_TOP = ("allOf", "anyOf", "oneOf", "not", "enum", "$ref")
_RULE_CHARACTERS = 2000
_DEEPEST = 8  # references may form a loop


def acceptable(tool: Declaration) -> Declaration:
    """The top must be a plain object. What it loses goes into the description, as a rule."""
    schema = tool.parameters
    properties, required = _fields(schema, schema, _DEEPEST)
    plain = {key: value for key, value in schema.items() if key not in _REFUSED_AT_THE_TOP}
    plain |= {"type": "object", "properties": properties}
    if required:
        plain["required"] = list(dict.fromkeys(required))
    description = tool.description
    if rule := {key: schema[key] for key in _REFUSED_AT_THE_TOP if key in schema}:
        spelled = start_of(orjson.dumps(rule).decode(), _RULE_CHARACTERS)
        description += f"\n\nThe arguments must also satisfy: {spelled}"
    return replace(tool, description=description, parameters=_with_items(plain))


def _fields(schema: Json, root: Json, depth: int) -> tuple[Json, list[str]]:
    """Give the properties of every alternative, and the names that are always required."""
    properties = dict(as_dict(schema.get("properties")))
    required = [name for name in as_list(schema.get("required")) if isinstance(name, str)]
    always = [*as_dicts(schema.get("allOf")), *filter(None, [_referent(schema, root)])]
    choices = [*as_dicts(schema.get("anyOf")), *as_dicts(schema.get("oneOf"))]
    for part in (*always, *choices) if depth else ():
        more, needed = _fields(part, root, depth - 1)
        required += needed if part in always else ()
        for name, shape in more.items():
            known = properties.setdefault(name, shape)
            if known != shape and name not in as_dict(schema.get("properties")):
                properties[name] = {"anyOf": [known, shape]}
    return properties, required


def _referent(schema: Json, root: Json) -> Json:
    start, *names = as_text(schema.get("$ref")).split("/")
    found = root if start == "#" and names else {}
    for name in names:
        found = as_dict(found.get(name))
    return found


def _with_items(schema: Json) -> Json:
    """OpenAI and Gemini refuse an array that does not say what it holds."""

    def mended(value: object) -> object:
        if isinstance(value, list):
            return [mended(each) for each in value]
        return _with_items(value) if isinstance(value, dict) else value

    lacking: Json = {"items": {}} if schema.get("type") == "array" and "items" not in schema else {}
    return {key: mended(value) for key, value in schema.items()} | lacking
