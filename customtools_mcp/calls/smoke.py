"""Holding an example's result to what it expects."""

import json

from customtools_mcp.definitions.model import Expectation
from customtools_mcp.definitions.patterns import found_in
from customtools_mcp.definitions.values import from_json_text
from customtools_mcp.results.result import Result


def shortfalls(expect: Expectation, result: Result) -> list[str]:
    """Each way in which the result is not as expected."""
    faults = []
    if result.code != expect.code:
        faults.append(f"expected {expect.code or 'success'}, got {result.code or 'success'}")
    text = result.text.replace("\r\n", "\n")
    first = result.content[0].get("text", "").replace("\r\n", "\n")
    stdout = "" if first == "(no output)" else first
    faults += [f"expected it to contain {wanted!r}" for wanted in expect.contains if wanted not in text]
    if expect.equals is not None and stdout.removesuffix("\n") != expect.equals.removesuffix("\n"):
        faults.append(f"expected it to equal {expect.equals!r}")
    if expect.matches is not None and not any(found_in(expect.matches, each) for each in (stdout.rstrip("\n"), text)):
        faults.append(f"expected it to match {expect.matches!r}")
    if "as_json" in expect.model_fields_set and not _same_json(from_json_text(stdout), expect.as_json):
        faults.append(f"expected the JSON {json.dumps(expect.as_json, ensure_ascii=False)}")
    return faults


def _same_json(one: object, other: object) -> bool:
    """Equality, except that true is not 1."""
    if isinstance(one, dict) and isinstance(other, dict):
        return one.keys() == other.keys() and all(_same_json(one[key], other[key]) for key in one)
    if isinstance(one, list) and isinstance(other, list):
        return len(one) == len(other) and all(map(_same_json, one, other))
    return one == other and isinstance(one, bool) == isinstance(other, bool)
