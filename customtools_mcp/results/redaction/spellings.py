"""The ways in which programs print a value without meaning to disguise it."""

import base64
import json
import re
from urllib.parse import quote_from_bytes

# What is left unencoded by Python's and Go's query encoders, by path encoders, by forms,
# by JavaScript's encodeURIComponent, and by its encodeURI.
_URL_SAFE_SETS = ("", "/", "*", "!'()*", "!#$&'()*+,/:;=?@")
_LONGEST_QUOTED = 16_384  # Each spelling costs memory, and most runs of a value survive any quoting.
_SHORTEST_BASE64 = 6  # Less than this would turn up by chance.


def spellings(value: bytes) -> set[bytes]:
    """Return `value` as it is, and in each way of quoting and encoding it."""
    lines = value.strip().replace(b"\r\n", b"\n")
    plain = {value, lines, lines.replace(b"\n", b"\r\n")}
    if len(value) > _LONGEST_QUOTED:
        return plain | {_in_json(lines)}
    found = plain | _in_base64(lines)
    if re.search(rb"[^\w.-]", value):
        for each in plain:
            found |= _quoted(each) | _percent_encoded(each)
    return found - {b""}


def _quoted(value: bytes) -> set[bytes]:
    in_json = _in_json(value)
    in_xml = value.replace(b"&", b"&amp;").replace(b"<", b"&lt;").replace(b">", b"&gt;")
    in_attribute = in_xml.replace(b'"', b"&quot;")
    in_source = value.replace(b"\\", b"\\\\").replace(b"\n", b"\\n").replace(b"\r", b"\\r")
    return {
        in_json,
        in_json.replace(b"/", b"\\/"),
        _in_json(in_json),
        in_source,
        in_source.replace(b"'", b"\\'"),  # Python's repr, and bash's $'…'.
        repr(value)[2:-1].encode(),
        value.replace(b"'", b"'\\''"),  # set -x
        value.replace(b"'", b"'\"'\"'"),  # shlex.quote, and dash.
        value.replace(b"'", b"''"),  # PowerShell, SQL and YAML.
        value.replace(b'"', b'""'),  # CSV
        re.sub(rb'["$\\`]', rb"\\\g<0>", value),  # export -p
        re.sub(rb"""[][ !"$&'()*,;<>?\\^`{|}]|^[#~]""", rb"\\\g<0>", value),  # printf %q
        in_xml,
        in_attribute,
        *(in_attribute.replace(b"'", entity) for entity in (b"&#x27;", b"&#39;", b"&apos;")),
    }


def _in_json(value: bytes) -> bytes:
    """Escape it as JSON does, but for \\u escapes, which the redactor sees through itself."""
    text = json.dumps(value.decode("latin-1"), ensure_ascii=False)
    return text[1:-1].encode("latin-1")


def _percent_encoded(value: bytes) -> set[bytes]:
    found = {quote_from_bytes(value, safe).encode() for safe in _URL_SAFE_SETS}
    found |= {each.replace(b"~", b"%7E") for each in found}
    found |= {each.replace(b"%20", b"+") for each in found}
    return found | {re.sub(rb"%..", lambda code: code[0].lower(), each) for each in found}


def _in_base64(value: bytes) -> set[bytes]:
    """Return the base64 that depends on `value` alone, for each of its three alignments."""
    found = set()
    for lead in range(3):
        encoded = base64.b64encode(bytes(lead) + value)
        first, last = (lead * 8 + 5) // 6, (lead + len(value)) * 8 // 6
        if last - first >= _SHORTEST_BASE64:
            found.add(encoded[first:last])
    return found | {each.replace(b"+", b"-").replace(b"/", b"_") for each in found}
