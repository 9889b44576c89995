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
    stdout = result.output.replace("\r\n", "\n")
    faults += [f"expected it to contain {wanted!r}" for wanted in expect.contains if wanted not in text]
    if expect.equals is not None and stdout.removesuffix("\n") != expect.equals.removesuffix("\n"):
        faults.append(f"expected it to equal {expect.equals!r}")
    searched = (stdout.rstrip("\n"), text)
    if expect.matches is not None and not any(found_in(expect.matches, each) for each in searched):
        faults.append(f"expected it to match {expect.matches!r}")
    if "as_json" in expect.model_fields_set and not _holds_json(result, expect.as_json):
        faults.append(f"expected the JSON {json.dumps(expect.as_json, ensure_ascii=False)}")
    return faults


def _holds_json(result: Result, wanted: object) -> bool:
    if _same_json(from_json_text(result.output), wanted):
        return True
    # The lines of `jsonl` are one array only here.
    structured = result.structured or {}
    is_wrapped = "result" in structured and not isinstance(from_json_text(result.output), list)
    return is_wrapped and isinstance(wanted, list) and _same_json(structured["result"], wanted)


def _same_json(one: object, other: object) -> bool:
    """Equality, except that true is not 1."""
    if isinstance(one, dict) and isinstance(other, dict):
        return one.keys() == other.keys() and all(_same_json(one[key], other[key]) for key in one)
    if isinstance(one, list) and isinstance(other, list):
        return len(one) == len(other) and all(map(_same_json, one, other))
    return one == other and isinstance(one, bool) == isinstance(other, bool)
