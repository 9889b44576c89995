"""A call's arguments as a person types them: `key=value` words, or one JSON object."""

import json
import sys
from collections.abc import Mapping, Sequence

import click

from customtools_mcp.definitions.diagnostics import suggest
from customtools_mcp.definitions.model import Parameter
from customtools_mcp.definitions.values import brief


def arguments_from(words: Sequence[str], parameters: Mapping[str, Parameter]) -> dict[str, object]:
    """Values stay text, since the call reads each as its parameter's type, as it does a model's."""
    if list(words) == ["-"]:
        return _from_json(sys.stdin.buffer.read())
    if len(words) == 1 and _is_json(words[0]):
        return _from_json(words[0] or "{}")

    arguments: dict[str, object] = {}
    for name, texts in _by_name(words, parameters).items():
        kind = parameters[name].type
        if len(texts) > 1 and kind != "array":
            raise click.UsageError(f"`{name}` is given {len(texts)} times, but takes one value")
        if texts == [""] and kind != "string":  # The call would take it as left out.
            raise click.UsageError(f"`{name}=` has no value; give one, or leave the word out")
        arguments[name] = texts if len(texts) > 1 else texts[0]
    return arguments


def _by_name(words: Sequence[str], parameters: Mapping[str, Parameter]) -> dict[str, list[str]]:
    texts: dict[str, list[str]] = {}
    for word in words:
        name, equals, text = word.partition("=")
        if word == "-" or _is_json(word):
            raise click.UsageError("give either key=value words or one JSON object, in quotes")
        if not equals and name in parameters:
            example = "true" if parameters[name].type == "boolean" else "VALUE"
            raise click.UsageError(f"`{name}` needs a value, as in {name}={example}")
        if name not in parameters:
            fault = f"{brief(name)} is not {'a parameter' if equals else 'key=value'}."
            raise click.UsageError(f"{fault} {suggest(name, parameters, 'parameters')}")
        texts.setdefault(name, []).append(text)
    return texts


def _is_json(word: str) -> bool:
    return not word or word.lstrip().startswith(("{", "["))


def _from_json(text: str | bytes) -> dict[str, object]:
    try:
        arguments = json.loads(text)
    except (ValueError, RecursionError) as error:
        raise click.UsageError(f"the arguments are not valid JSON: {error}") from None
    if not isinstance(arguments, dict):
        raise click.UsageError("""the JSON must be an object, such as '{"pattern": "todo"}'""")
    return arguments
