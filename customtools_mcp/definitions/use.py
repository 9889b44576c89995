"""`use`: the tools of toolkits and of other files, as `only` and the overrides leave them."""

from collections.abc import Callable, Iterator, Mapping
from functools import cache
from typing import Any, NamedTuple

from customtools_mcp.definitions.diagnostics import Problem, suggest
from customtools_mcp.definitions.reading import parse
from customtools_mcp.definitions.sources import SUFFIXES
from customtools_mcp.definitions.tree import KeyPath, Map, Node, Seq, child, is_null
from customtools_mcp.toolkits import toolkit_files

_KEYS = ("only", "tools")

Tools = Mapping[str, Map]
# Gives the tools of the file at a path. If it can't, it has reported why.
Opener = Callable[[str, KeyPath], Tools | None]


class Origin(NamedTuple):
    """Where a toolkit's tool came from, and all that the user's file says about it."""

    toolkit: str  # Its name, or the path of a file as `use` spells it.
    overrides: Mapping[str, Any]  # As JSON data.


class Used(NamedTuple):
    toolkit: str
    name: str
    node: Map  # With the overrides.
    overrides: Map

    @property
    def path(self) -> KeyPath:
        """Where its overrides stand, or would."""
        return ("use", self.toolkit, "tools", self.name)


@cache
def toolkit_tools(toolkit: str) -> Mapping[str, Map]:
    """A toolkit's tools as it ships them, by name."""
    tools = child(parse(toolkit_files()[toolkit].read_text("utf-8")).root, "tools")
    assert isinstance(tools, Seq)
    return {str(tool["name"]): tool for tool in tools if isinstance(tool, Map)}


def names_a_file(entry: str) -> bool:
    """Whether an entry of `use` is a path, and not a toolkit's name."""
    looks_like_one = "/" in entry or "\\" in entry or entry.lower().endswith(SUFFIXES)
    return looks_like_one and entry.isprintable()


def files_in_use(use: Node | None) -> list[str]:
    return [each for _, each, _ in _entries(use) if isinstance(each, str) and names_a_file(each)]


def read_use(use: Node | None, open_file: Opener) -> tuple[list[Used], list[Problem]]:
    used: dict[KeyPath, Used] = {}
    problems: list[Problem] = []
    for path, toolkit, choices in _entries(use):
        tools = None
        if not isinstance(toolkit, str):
            hint = "To choose or change tools, make `use` a mapping: `use: {git: {only: [git_log]}}`."
            problems.append(Problem("INVALID_VALUE", path, "must be a toolkit's name or a path", hint))
        elif names_a_file(toolkit):
            tools = open_file(str(toolkit), path)
        elif toolkit in toolkit_files():
            tools = toolkit_tools(str(toolkit))
        else:
            hint = suggest(toolkit, toolkit_files(), "toolkits") + " For a file, write `./NAME.yaml`."
            problems.append(Problem("UNKNOWN_TOOLKIT", path, f"there is no toolkit `{toolkit}`", hint, at_key=True))
        if tools is not None and _is_well_formed(choices, tools, path, problems):
            used |= {each.path: each for each in _chosen(str(toolkit), tools, choices, problems)}
    return list(used.values()), problems


def names_in(node: Node | None) -> list[Node]:
    """The items of a list, for which one item may stand."""
    if node is None or is_null(node):
        return []
    return list(node) if isinstance(node, Seq) else [node]


def _entries(use: Node | None) -> Iterator[tuple[KeyPath, object, Node | None]]:
    if isinstance(use, Map):
        for toolkit, choices in use.items():
            yield ("use", toolkit), toolkit, choices
    else:
        for index, name in enumerate(names_in(use)):
            yield ("use", index) if isinstance(use, Seq) else ("use",), name, None


def _is_well_formed(choices: Node | None, tools: Tools, path: KeyPath, problems: list[Problem]) -> bool:
    """If not, none of the toolkit is served: what can't be read may be a restriction."""
    if is_null(choices):
        return True
    found = []
    if not isinstance(choices, Map):
        found.append(Problem("INVALID_VALUE", path, "must be a mapping", "Write `{}`, or `{only: [NAME, …]}`."))
    else:
        for key in choices:
            if key not in _KEYS:
                hint = suggest(key, _KEYS, "keys") + " A tool's own keys go under `tools: {NAME: {…}}`."
                found.append(Problem("UNKNOWN_KEY", (*path, key), f"{key} is not a key here", hint, at_key=True))
        if not all(isinstance(name, str) for name in names_in(choices.get("only"))):
            found.append(Problem("INVALID_VALUE", (*path, "only"), "must list names", "Write `only: [NAME, …]`."))
        found += _override_problems(choices.get("tools"), tools, (*path, "tools"))
    problems += found
    return not found


def _override_problems(overrides: Node | None, tools: Tools, path: KeyPath) -> Iterator[Problem]:
    hint = "Write `tools: {NAME: {timeoutMs: 300000}}`."
    if not isinstance(overrides, Map):
        if not is_null(overrides):
            yield Problem("INVALID_VALUE", path, "must be a mapping", hint)
        return
    for name, keys in overrides.items():
        if name not in tools:
            yield _unknown_tool((*path, name), name, tools)
        elif not isinstance(keys, Map) and not is_null(keys):
            yield Problem("INVALID_VALUE", (*path, name), "must be a mapping", hint)
        elif child(keys, "name") is not None:
            copy_it = "Copy the toolkit with `customtools-mcp add --toolkit NAME --copy`, and rename the copy."
            if names_a_file(str(path[1])):
                copy_it = "Rename it in its own file, or copy it into this one."
            yield Problem("INVALID_VALUE", (*path, name, "name"), "an override can't rename a tool", copy_it)


def _chosen(toolkit: str, tools: Tools, choices: Node | None, problems: list[Problem]) -> Iterator[Used]:
    only = child(choices, "only")
    wanted = list(tools) if is_null(only) else [str(name) for name in names_in(only)]
    for index, name in enumerate(wanted):
        if name not in tools:
            problems.append(_unknown_tool(("use", toolkit, "only", index), name, tools))
    for name, node in tools.items():
        if name in wanted:
            overrides = child(child(choices, "tools"), name)
            if isinstance(overrides, Map) and overrides:
                yield Used(toolkit, name, _laid_over(node, overrides), overrides)
            else:
                yield Used(toolkit, name, node, Map())


def _unknown_tool(path: KeyPath, name: str, tools: Mapping[str, Map]) -> Problem:
    owner = path[1] if names_a_file(str(path[1])) else f"the {path[1]} toolkit"
    message = f"{owner} has no tool `{name}`"
    return Problem("UNKNOWN_TOOL", path, message, suggest(name, tools, "tools"), at_key=True)


def _laid_over(original: Map, overrides: Map) -> Map:
    """Mappings merge key by key. Any other value replaces, and null removes."""
    merged = Map(original)
    for key, value in overrides.items():
        present = merged.get(key)
        if isinstance(present, Map) and isinstance(value, Map):
            merged[key] = _laid_over(present, value)
        elif key in merged and is_null(value) and value != "~":
            del merged[key]
        else:
            merged[key] = value
    return merged
