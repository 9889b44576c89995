import tomllib

import pytest

from customtools_mcp.clients import toml

PATH = ("servers", "ours")


def test_a_table_goes_at_the_end_so_that_comments_stay_with_their_headers():
    text = "[servers.a]\nx = 1\n\n# About the terminal.\n[tui]\ny = 2\n"
    assert toml.put(text, PATH, {"z": 3}) == text + "\n[servers.ours]\nz = 3\n"


def test_removing_keeps_the_comment_above_the_next_header():
    text = "[a]\n\n[servers.ours]\nz = [\n  [1],\n]\n\n[servers.'ours'.env]\nA = '1'\n\n# About b.\n[b]\n"
    assert toml.remove(text, PATH) == "[a]\n\n# About b.\n[b]\n"


def test_a_header_inside_a_string_is_not_a_header():
    text = 'prompt = """\n[servers.ours]\n"""\n'
    assert toml.remove(toml.put(text, PATH, {"z": 3}), PATH) == text


@pytest.mark.parametrize(
    "text",
    ["servers = {a = {x = 1}}\n", "servers.a.x = 1\n", "[servers]\na = {x = 1}\n", "[servers.a]\nx = 1"],
)
def test_each_way_of_writing_the_parent_table(text):
    edited = toml.put(text, PATH, {"env": {"A": "1"}})
    assert tomllib.loads(edited) == {"servers": {"a": {"x": 1}, "ours": {"env": {"A": "1"}}}}
    assert tomllib.loads(toml.remove(edited, PATH)) == {"servers": {"a": {"x": 1}}}


def test_setting_a_value_moves_nothing_else():
    text = "[[skills]]\r\nn = 1\r\n[servers.ours]\r\nz = 3 # mine\r\n[[skills]]\r\nn = 2\r\n[servers.a]\r\n"
    assert toml.put(text, (*PATH, "z"), 4) == text.replace("3", "4")


def test_tables_added_to_an_empty_file_leave_no_blank_lines_behind():
    text = toml.put(toml.put("", PATH, {"z": 3}), (*PATH, "env"), {"A": "1"})
    assert toml.remove(text, PATH) == ""
