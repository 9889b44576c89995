"""A whole document, validated: its tools, its settings and everything that is wrong with it."""

from bisect import bisect_right
from collections.abc import Iterator
from dataclasses import dataclass, field
from functools import partial
from pathlib import Path
from typing import Any, NamedTuple, TypeVar, cast

from pydantic import ValidationError

from customtools_mcp.definitions.diagnostics import Diagnostic, Problem, Source, errors_among, nearest
from customtools_mcp.definitions.model import FileSettings, Model, SandboxSettings, ServerSettings, Tool
from customtools_mcp.definitions.reading import NOTHING, Parsed, Unreadable, decode, parse
from customtools_mcp.definitions.rules import Verdict, habits, judge, structure
from customtools_mcp.definitions.rules.guards import confinement_is_coherent, fits_its_file
from customtools_mcp.definitions.shells import SHELLS, Shell, plain_shell, shell_as_tool
from customtools_mcp.definitions.slots import Slot
from customtools_mcp.definitions.sources import Contents, Reader, beside, read_used_file, same_contents
from customtools_mcp.definitions.tree import KeyPath, Map, Node, Seq, Span, child, is_null, locate, to_json
from customtools_mcp.definitions.use import Origin, Used, names_a_file, read_use
from customtools_mcp.definitions.used_files import from_a_file, open_used_file

M = TypeVar("M", bound=Model)

SETTING_KEYS = ["tools", "use", *FileSettings.attributes(), *ServerSettings.attributes(), "shells"]


@dataclass(frozen=True)
class Definition:
    """A valid tool, with all that it takes from its file."""

    tool: Tool
    slots: tuple[Slot, ...]
    file: Path
    settings: FileSettings
    shell: Shell | None = None
    origin: Origin | None = None  # For a tool that comes through `use`; `file` is then the one that uses it.
    used_from: "Document | None" = field(default=None, compare=False, repr=False)  # If that names a file.

    @property
    def own_file(self) -> Path:
        """The file beside which its scripts are found."""
        return self.used_from.file if self.used_from else self.file

    @property
    def credentials_file(self) -> str | None:
        return self.settings.credentials_file and beside(self.file, self.settings.credentials_file)

    def beside_file(self, path: str) -> str:
        return beside(self.own_file, path)


class Declaration(NamedTuple):
    """One tool, shell or toolkit's tool, valid or not."""

    name: str | None
    path: KeyPath
    node: Node
    slots: tuple[Slot, ...]
    definition: Definition | None
    diagnostics: list[Diagnostic]

    @property
    def is_shell(self) -> bool:
        return self.path[:1] == ("shells",)

    @property
    def toolkit(self) -> str | None:
        """For a tool that comes through `use`. Its `path` is where its overrides stand, or would."""
        return str(self.path[1]) if self.path[:1] == ("use",) else None


@dataclass
class Document:
    file: Path
    source: Source
    parsed: Parsed = NOTHING
    declarations: list[Declaration] = field(default_factory=list)  # Its tools, its shells, then its toolkits' tools.
    settings: FileSettings = field(default_factory=FileSettings.model_construct)
    server_settings: dict[str, Any] = field(default_factory=dict)  # Those that are given and valid, by attribute.
    own_diagnostics: list[Diagnostic] = field(default_factory=list)  # Those that belong to no one tool.
    verdicts: dict[str, tuple[Node, Verdict]] = field(default_factory=dict)  # By the tool's source text.
    used_contents: Contents = field(default_factory=dict)  # What each file under `use` held.
    used: dict[Path, "Document"] = field(default_factory=dict)  # Those of them that could be opened.

    @property
    def own_tools(self) -> dict[str, Declaration]:
        """What it gives to a file that uses it. Of two tools with one name, that is the first."""
        tools: dict[str, Declaration] = {}
        for each in self.declarations:
            if each.name is not None and not each.is_shell and not each.toolkit:
                tools.setdefault(each.name, each)
        return tools

    def is_current(self, read: Reader) -> bool:
        """Whether the files that it uses still hold what they did."""
        return same_contents(self.used_contents, {file: read(file) for file in self.used_contents})

    @property
    def root(self) -> Node | None:
        return self.parsed.root

    @property
    def confines(self) -> bool:
        """Whether the file itself gives its tools a sandbox to inherit."""
        if not (isinstance(self.root, Map) and has_settings(self.root)):
            return False
        return "sandbox" in self.root or "shells" in self.root

    @property
    def stopping_errors(self) -> list[Diagnostic]:
        """The mistakes in `sandbox` and the unknown top-level keys. None of its tools may run."""
        errors = errors_among(self.own_diagnostics)
        return [each for each in errors if each.path[:1] == ("sandbox",) or _is_unknown_setting(each)]

    def has_mistake_in(self, setting: str) -> bool:
        """Whether a top-level key is misspelt, or holds a mistake."""
        keys = [str(each.path[0]) for each in errors_among(self.own_diagnostics) if each.path]
        return any(nearest(key, SETTING_KEYS) == setting for key in keys)

    @property
    def diagnostics(self) -> list[Diagnostic]:
        found = set(self.own_diagnostics)
        for declaration in self.declarations:
            found.update(declaration.diagnostics)
        for used in self.used.values():
            found.update(used.own_diagnostics)
            for declaration in used.declarations:
                if declaration.name is None:  # Nothing says whether it is wanted.
                    found.update(declaration.diagnostics)
        return sorted(found, key=lambda each: (each.file, each.line, each.column, each.message))

    def diagnose(self, problem: Problem, within: KeyPath = ()) -> Diagnostic:
        problem = problem._replace(path=within + problem.path)
        span = Span(0, 0) if self.root is None else locate(self.root, problem.path, at_key=problem.at_key)
        return self.source.diagnose(problem, span)


def _is_unknown_setting(error: Diagnostic) -> bool:
    return error.code == "UNKNOWN_KEY" and len(error.path) == 1


def read_document(
    file: Path,
    content: bytes | OSError,
    earlier: Document | None = None,
    read: Reader | None = read_used_file,
) -> Document:
    """`earlier` is a former reading of the file. Tools that haven't changed since are not validated again.

    `read` gives the content of a file that this one uses. With None, `use` is passed over.
    """
    source = Source(str(file), "")
    try:
        source = Source(str(file), decode(content))
        is_same = earlier and earlier.root is not None and earlier.source == source
        if earlier and is_same and (read is None or earlier.is_current(read)):
            return earlier
        return validate(file, source, parse(source.text), earlier, read)
    except Unreadable as error:
        return Document(file, source, own_diagnostics=[source.diagnose(error.problem, error.span)])


def validate(
    file: Path,
    source: Source,
    parsed: Parsed,
    earlier: Document | None = None,
    read: Reader | None = read_used_file,
) -> Document:
    document = Document(file, source, parsed)
    inherited = _read_settings(document) if has_settings(parsed.root) else []
    for path, node in tool_nodes(parsed.root):
        verdict = _verdict(node, source.text[node.start : node.end], document, earlier)
        document.declarations.append(_declared(document, path, node, verdict))
    if has_settings(parsed.root):
        document.declarations += _read_shells(document)
        if read:
            document.declarations += _read_use(document, earlier, read)
    inherited += _report_duplicate_keys(document)
    for index, declaration in enumerate(document.declarations):
        declaration.diagnostics.extend(inherited)
        if errors_among(declaration.diagnostics):
            document.declarations[index] = declaration._replace(definition=None)
    return document


def _declared(
    document: Document, path: KeyPath, node: Node, verdict: Verdict, origin: Origin | None = None
) -> Declaration:
    name = child(node, "name")
    problems = list(verdict.problems)
    if verdict.salvaged and child(node, "sandbox") is None:
        problems += fits_its_file(verdict.salvaged, file_confines=document.confines)
    diagnostics = [document.diagnose(problem, path) for problem in problems]
    definition = None
    if verdict.tool:
        definition = Definition(verdict.tool, verdict.slots, document.file, document.settings, origin=origin)
    name_text = str(name) if isinstance(name, str) else None
    return Declaration(name_text, path, node, verdict.slots, definition, diagnostics)


def has_settings(root: Node | None) -> bool:
    """Whether the document has the form `{tools: [...], <settings>}`, rather than one definition or a list."""
    if not isinstance(root, Map):
        return False
    return "tools" in root or not root.keys() & {"name", "description", "executable", "command", "mode"}


def tool_nodes(root: Node | None) -> list[tuple[KeyPath, Node]]:
    holder: KeyPath = ("tools",) if has_settings(root) else ()
    tools = child(root, "tools") if holder else root
    if isinstance(tools, Seq):
        return [((*holder, index), node) for index, node in enumerate(tools)]
    if holder or root is None or is_null(root):
        return []
    return [((), root)]


def _verdict(node: Node, spelling: str, document: Document, earlier: Document | None) -> Verdict:
    known = earlier and earlier.verdicts.get(spelling)
    # The same spelling can mean something else after an anchor or a draft changed.
    verdict = known[1] if known and known[0] == node else judge(node)
    document.verdicts[spelling] = node, verdict
    return verdict


def _read_settings(document: Document) -> list[Diagnostic]:
    """Fill in the settings, and return the errors that the file's tools can't run with."""
    root = document.root
    assert isinstance(root, Map)
    unknown = [key for key in root if key not in SETTING_KEYS and key != "$schema" and not key.startswith("x-")]
    problems = [structure.unknown_key((key,), SETTING_KEYS) for key in unknown]
    if not isinstance(root.get("tools"), Seq) and not is_null(root.get("tools")):
        problems.append(Problem("INVALID_VALUE", ("tools",), "must be a list", "Start each tool with `- name:`."))
    if not isinstance(root.get("shells"), Map) and not is_null(root.get("shells")):
        problems.append(Problem("INVALID_VALUE", ("shells",), "must be a mapping", "Write `bash: {}`."))
    server, server_problems = _valid_part(ServerSettings, root)
    document.server_settings = {name: getattr(server, name) for name in server.model_fields_set}
    if "sandbox" in root and is_null(root["sandbox"]):  # The bare key states the defaults.
        document.server_settings["sandbox"] = SandboxSettings.model_construct()
    if server.sandbox:
        for problem in confinement_is_coherent(plain_shell(server.sandbox)):
            problems.append(problem._replace(path=("sandbox", *problem.path)))
    document.settings, file_problems = _valid_part(FileSettings, root)
    problems += habits.variables_are_plain(document.settings.env)
    fatal = [document.diagnose(problem) for problem in file_problems]
    document.own_diagnostics += [*map(document.diagnose, problems + server_problems), *fatal]
    return fatal + document.stopping_errors


def _valid_part(model: type[M], root: Map) -> tuple[M, list[Problem]]:
    given = {key: root[key] for key in model.attributes() if key in root}
    if not given:
        return cast(M, model.model_construct()), []  # Most files give none, and a validator is slow to build.
    try:
        return model.model_validate(given), []
    except ValidationError as error:
        problems = structure.explain(error, model, root)
    faulty = {problem.path[0] for problem in problems}
    return model.model_validate({key: value for key, value in given.items() if key not in faulty}), problems


def _read_shells(document: Document) -> Iterator[Declaration]:
    shells = child(document.root, "shells")
    if not isinstance(shells, Map):
        return
    for name, node in shells.items():
        path = ("shells", str(name))
        if name in SHELLS:
            definition, problems = _read_shell(str(name), node, document)
            diagnostics = [document.diagnose(problem, path) for problem in problems]
            yield Declaration(str(name), path, node, (), definition, diagnostics)
        else:
            document.own_diagnostics.append(document.diagnose(structure.unknown_key(path, list(SHELLS))))


def _read_shell(name: str, node: Node, document: Document) -> tuple[Definition | None, list[Problem]]:
    try:
        shell = SHELLS[name].model_validate(node)
    except ValidationError as error:
        return None, structure.explain(error, SHELLS[name], node)
    try:
        tool = shell_as_tool(name, shell)
    except ValidationError:
        return None, [Problem("INVALID_VALUE", ("codePage",), "is not a code page that Python knows", "Try 65001.")]
    problems = list(confinement_is_coherent(shell.starting_from(None)))
    return Definition(tool, (), document.file, document.settings, shell), problems


def _read_use(document: Document, earlier: Document | None, read: Reader) -> Iterator[Declaration]:
    def read_used(file: Path, content: bytes | OSError) -> Document:
        return read_document(file, content, earlier.used.get(file) if earlier else None, read=None)

    def declare(used: Used) -> Declaration:
        verdict = _verdict(used.node, f"use {used.name}", document, earlier)
        origin = Origin(used.toolkit, to_json(used.overrides, keep_spelling=True))
        return _declared(document, used.path, used.node, verdict, origin)

    open_file = partial(open_used_file, document, read, read_used)
    tools, problems = read_use(child(document.root, "use"), open_file)
    document.own_diagnostics += map(document.diagnose, problems)
    for used in tools:
        yield from_a_file(document, used, declare) if names_a_file(used.toolkit) else declare(used)


def _report_duplicate_keys(document: Document) -> list[Diagnostic]:
    """Give each to its tool. Return one that is in a setting or an anchor, which any tool may depend on."""
    if not document.parsed.duplicates:
        return []
    written_here = [each for each in document.declarations if not each.toolkit]
    in_order = sorted(written_here, key=lambda each: each.node.start)
    shared: list[Diagnostic] = []
    for key in document.parsed.duplicates:
        index = bisect_right(in_order, key.start, key=lambda each: each.node.start)
        is_in_a_tool = index > 0 and key.start < in_order[index - 1].node.end
        within = in_order[index - 1].path if is_in_a_tool else ()
        problem = Problem("DUPLICATE_KEY", (*within, str(key)), f"`{key}` is given twice", "Keep one of them.")
        diagnostic = document.source.diagnose(problem, Span(key.start, key.end))
        if is_in_a_tool:
            in_order[index - 1].diagnostics.append(diagnostic)
        else:
            shared.append(diagnostic)
    document.own_diagnostics += shared
    return shared[:1]
