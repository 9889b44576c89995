"""Every language has every word."""

import json
import re
from typing import get_args

import pytest

from customtools_mcp.catalog.snapshot import State
from customtools_mcp.page.form import describe_form
from customtools_mcp.page.routes import STATIC

ENGLISH, CHINESE = (json.loads((STATIC / "strings" / f"{name}.json").read_text("utf-8")) for name in ("en", "zh"))
FORM = describe_form()
FIELDS = [(model, key, field) for model, fields in FORM["fields"].items() for key, field in fields.items()]
SCRIPTS = "\n".join(file.read_text("utf-8") for file in STATIC.rglob("*.js"))


@pytest.mark.parametrize("table", ["texts", "labels", "choices"])
def test_chinese_has_what_english_has(table):
    def blanks(strings):
        return {name: set(re.findall(r"\{\w+\}", str(text))) for name, text in strings[table].items()}

    assert blanks(CHINESE) == blanks(ENGLISH)


def test_every_key_has_help_in_chinese_and_no_help_is_left_over():
    names = {(f"{model}.{key}", key) for model, key, _ in FIELDS}
    assert [pair for pair in names if not CHINESE["help"].keys() & set(pair)] == []
    assert CHINESE["help"].keys() <= {name for pair in names for name in pair}


def test_every_key_with_a_control_has_a_label():
    shown = {key for keys in FORM["sections"].values() for key in keys}
    shown |= {key for model, key, _ in FIELDS if model in ("Parameter", "CmdShell")}
    assert shown - ENGLISH["labels"].keys() == set()


def test_every_choice_has_a_name():
    choices = {str(each).lower() for _, key, field in FIELDS if key != "stdin" for each in field["choices"]}
    assert choices - ENGLISH["choices"].keys() == set()


@pytest.mark.parametrize("strings", [ENGLISH, CHINESE], ids=["en", "zh"])
def test_every_name_that_the_server_can_send_has_its_text(strings):
    troubles = set(get_args(State)) - {"enabled"}  # A tool with errors is never just enabled.
    named = {f"state.{state}{part}" for state in troubles for part in ("", ".help")}
    named |= {f"mode.{mode}" for mode in FORM["modeKeys"]}
    named |= {f"shell.{name}" for name in FORM["shells"]}
    assert "state.disabled" in named
    assert named - strings["texts"].keys() == set()


def test_every_text_that_a_script_names_exists():
    named = set(re.findall(r"""\bt\("([\w.-]+)"[,)]""", SCRIPTS))
    for either in re.findall(r"""\bt\([^"`?\n]+\? "([\w.-]+)" : "([\w.-]+)"[,)]""", SCRIPTS):
        named.update(either)
    assert len(named) > 50
    assert named - ENGLISH["texts"].keys() == set()
