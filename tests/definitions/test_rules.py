import pytest

from tests.support.definitions import codes, load, only_diagnostic, only_tool
from tests.support.project import bash_tool, tool

STRING, REQUIRED = {"type": "string"}, {"type": "string", "required": True}


def test_a_diagnostic_shows_its_place():
    assert str(only_diagnostic("tools:\n  - name: a\n    description: A.\n    executable: ls\n    timeoutMs: 5\n")) == (
        "tools.yaml:5:16: INVALID_VALUE tools[0].timeoutMs: must be greater than or equal to 1000, not 5\n"
        "    5 |     timeoutMs: 5\n"
        "      |                ^\n"
        "  hint: How long it may run, counted from the spawn."
    )


def test_all_of_a_files_problems_are_reported_at_once_and_neighbours_survive():
    document = load("""\
        maxConcurrent: many
        tools:
          - {name: Bad, description: A., executable: ls, timeoutMs: soon, parameters: {p: {type: string}}}
          - {name: good, description: B., executable: ls}
          - {name: c, executable: git status}
    """)
    assert [(each.line, each.code) for each in document.diagnostics] == [
        (1, "INVALID_VALUE"),
        (3, "INVALID_VALUE"),
        (3, "INVALID_VALUE"),
        (3, "PARAMETER_UNUSED"),
        (5, "MISSING_KEY"),
        (5, "EXECUTABLE_HAS_ARGUMENTS"),
    ]
    assert [each.name for each in document.declarations if each.definition] == ["good"]


@pytest.mark.parametrize(
    ("body", "code", "right_way"),
    [
        ("executible: ls", "UNKNOWN_KEY", "Did you mean `executable`? The keys are: name, description,"),
        ("executable: ls\ntimeout_ms: 5000", "UNKNOWN_KEY", "`timeoutMs`"),
        ("execution: {command: rg, args: [x]}\nparameters: {p: {type: string}}", "UNKNOWN_KEY", "executable: rg"),
        ("executable: ls\nparameters: {p: {type: string, requierd: true}}", "UNKNOWN_KEY", "`required`"),
        (
            "executable: rg\nparameters: {type: object, properties: {p: {type: string}}, required: [p]}",
            "PARAMETERS_IS_SCHEMA",
            "pattern: {type: string, required: true",
        ),
        ("executable: rg\nparameters: [{name: p, type: string}]", "INVALID_VALUE", "pattern: {type: string"),
        ("mode: bash\ncommand: rg {{p}}\nparameters: {p: {type: string}}", "PLACEHOLDER", '"$1"'),
        ("mode: powershell\ncommand: rg <<p>>\nparameters: {p: {type: string}}", "PLACEHOLDER", "$env:P"),
        ("executable: rg\nargs: ['--x={p}']\nparameters: {p: {type: string}}", "PLACEHOLDER", "{arg: p}"),
        ("executable: rg\nargs: [{{p}}]\nparameters: {p: {type: string}}", "PLACEHOLDER", "{arg: p}"),
        ("executable: rg\nargs: [{p}]\nparameters: {p: {type: string}}", "PLACEHOLDER", "{arg: p}"),
        ("command: rg {{p}}\nparameters: {p: {type: string}}", "WRONG_MODE", "{arg: revision}"),
        ("executable: git status", "EXECUTABLE_HAS_ARGUMENTS", "`executable: git` and `args: [status]`"),
        ("executable: rg -n {{p}}", "EXECUTABLE_HAS_ARGUMENTS", "`args: [-n, {arg: p}]`"),
        ('executable: "C:\\tools\\run.exe"', "BACKSLASH_ESCAPE", "single quotes"),
        ('executable: "ls \\\\\\n  -l"', "EXECUTABLE_HAS_ARGUMENTS", "args: [-l]"),
        (r'executable: "C:\\\tools"', "BACKSLASH_ESCAPE", "single quotes"),
        ('executable: ls\nargs: ["C:\\temp"]', "BACKSLASH_ESCAPE", "single quotes"),
        ("executable: curl\nargs:\n  - Accept: text/plain", "UNQUOTED_TEXT", "- 'Accept: text/plain'"),
    ],
)
def test_a_usual_mistake_gets_one_message_with_the_right_way(body, code, right_way):
    diagnostic = only_diagnostic(f"name: a\ndescription: A.\n{body}")
    assert diagnostic.code == code
    assert right_way in diagnostic.hint


def with_piece(parameter, **piece):
    return tool(executable="ls", parameters={"p": parameter}, args=[piece])


def with_schema(schema):
    return tool(executable="ls", output={"parse": "json", "schema": schema})


@pytest.mark.parametrize(
    ("definition", "code"),
    [
        (tool("bash", executable="ls"), "RESERVED_NAME"),
        (tool("custom_tools_x", executable="ls"), "RESERVED_NAME"),
        (tool("a\n", executable="ls"), "INVALID_VALUE"),
        (tool(), "MISSING_KEY"),
        (tool(mode="script", script="x.py"), "MISSING_KEY"),
        (tool(executable="ls", args=["a\0"]), "INVALID_VALUE"),
        (tool(executable="ls", args=[{}]), "INVALID_PIECE"),
        (tool(executable="ls", args=[{"arg": "p"}]), "UNKNOWN_PARAMETER"),
        (tool(executable="ls", args=[{"literal": "a", "prefix": "b"}]), "CONFLICTING_KEYS"),
        (tool(executable="ls", args=[{"stdin": "json"}, {"stdin": "json"}]), "CONFLICTING_KEYS"),
        (tool(executable="ls", writableRoots=["x"]), "CONFLICTING_KEYS"),
        (tool(executable="ls", output={"parse": "binary"}), "MISSING_KEY"),
        (tool(executable="ls", output={"schema": {}}), "CONFLICTING_KEYS"),
        (tool(executable="ls", output={"encoding": "rot13"}), "INVALID_VALUE"),
        (tool(executable="ls", examples=[{"name": "x", "args": {"p": 1}}]), "INVALID_EXAMPLE"),
        (with_schema({"type": "thing"}), "INVALID_SCHEMA"),
        (with_schema({"$ref": "http://127.0.0.1:1/schema"}), "INVALID_SCHEMA"),
        (with_schema({"$ref": "#/$defs/gone"}), "INVALID_SCHEMA"),
        (with_piece(STRING, flag="p", **{"as": "-p"}), "CONFLICTING_KEYS"),
        (with_piece({"type": "boolean"}, flag="p"), "MISSING_KEY"),
        (with_piece(STRING, arg="p", repeat=True), "CONFLICTING_KEYS"),
        (with_piece({"type": "array"}, concat=["x", {"arg": "p"}]), "CONFLICTING_KEYS"),
        (with_piece({"type": "array"}, arg="p"), "ARRAY_JOINED"),
        (with_piece({"type": "string", "min": 1}, arg="p"), "CONFLICTING_KEYS"),
        (with_piece({"type": "integer", "min": 2, "max": 1}, arg="p"), "CONFLICTING_KEYS"),
        (with_piece({"type": "integer", "default": "many"}, arg="p"), "INVALID_VALUE"),
        (with_piece({"type": "integer", "default": 0, "min": 1}, arg="p"), "INVALID_DEFAULT"),
        (with_piece({"type": "string", "pattern": "a)|(b"}, arg="p"), "INVALID_VALUE"),
        (with_piece({"type": "string", "pattern": "(?=a)"}, arg="p"), "INVALID_VALUE"),
        *((with_piece(STRING, arg="p", env=name), "UNSAFE_VARIABLE") for name in ("PATH", "LD_PRELOAD", "ComSpec")),
        (tool(mode="powershell", command="x", args=["a"]), "ARGV_NOT_ALLOWED"),
        (
            tool(mode="cmd", command="echo %name%", parameters={"p": STRING}, args=[{"arg": "p", "env": "NAME"}]),
            "VALUE_EVALUATED",
        ),
        ({"shells": {"zsh": {}}}, "UNKNOWN_KEY"),
        ({"shells": {"bash": {"codePage": 1}}}, "UNKNOWN_KEY"),
        ({"tools": {"a": {}}}, "INVALID_VALUE"),
    ],
)
def test_what_would_misbehave_is_refused_at_load(definition, code):
    assert codes(definition) == [code]


def test_a_bad_setting_that_tools_depend_on_takes_them_down():
    document = load({"env": ["A"], "tools": [tool(executable="ls")]})
    assert [each.code for each in document.diagnostics] == ["INVALID_VALUE"]
    assert document.declarations[0].definition is None


def test_a_program_may_have_a_space_in_its_folder():
    assert only_tool(tool(executable="C:/Program Files/Git/bin/git.exe")).executable.endswith("git.exe")


def shifting(command):
    return bash_tool(command, parameters={"a": STRING, "b": REQUIRED}, args=[{"arg": "a"}, {"arg": "b"}])


def evaluating(command, parameter=REQUIRED):
    pieces = [{"arg": "a"}, {"arg": "a", "env": "VALUE"}, {"arg": "n"}]
    return bash_tool(command, parameters={"a": parameter, "n": {"type": "integer", "default": 1}}, args=pieces)


@pytest.mark.parametrize("command", ['echo "$1"', "echo ${2}", 'echo "it\'s $1" "it\'s"', 'x="$(cat "$2")"'])
def test_a_position_that_can_shift_is_refused(command):
    assert codes(shifting(command)) == ["POSITION_SHIFT"]


@pytest.mark.parametrize(
    "command",
    [
        "awk '{print $1}' \"$@\"",
        'x="$(awk \'{print $1}\' "$@")"',
        'awk "{print \\$1}" "$@"',
        'echo "$@"  # not $1',
        'say() { echo "$1"; }; for x; do say "$x"; done',
        "cat <<'END'\n$1\nEND\necho \"$@\"",
        'while [ $# -gt 0 ]; do echo "$1"; shift; done',
    ],
)
def test_sound_uses_of_positions_pass(command):
    assert codes(shifting(command)) == []


@pytest.mark.parametrize(
    "command",
    [
        'eval "$1"',
        'true && eval "echo $VALUE"',
        'eval "$@"',
        "echo $(( $1 + 1 ))",
        'echo "$(( VALUE * 2 ))"',
        "if (( ${1} > 1 )); then :; fi",
        '[[ "$1" -eq 1 ]]',
        "[[ -n $1 ]] && (( $1 ))",
        'n="$1"; echo $((n + 1))',
        "let x=$1",
    ],
)
def test_free_text_that_would_be_evaluated_is_refused(command):
    assert codes(evaluating(command)) == ["VALUE_EVALUATED"]
    assert codes(evaluating(command, {"type": "integer", "required": True})) == []


@pytest.mark.parametrize(
    "command",
    [
        'echo $(( $2 + 1 )) "$1"',
        'eval "$(ssh-agent)"; echo "$1"',
        'echo $(( $(wc -l < "$1") + ${#1} ))',
        '[[ -n "$1" && $2 -gt 1 ]]',
        '[ "$1" -eq 1 ]',
        'grep eval "$1"',
        "awk '{ print (($1)) }' \"$1\"",
    ],
)
def test_sound_arithmetic_and_eval_pass(command):
    assert codes(evaluating(command)) == []


@pytest.mark.parametrize("unit", ["a", "((", "[[ ", "f(){ ", "<<'a' ", '"$(', "$# ", "[[ a -eq ", "; eval ", "${#"])
def test_a_huge_unfinished_command_does_not_stall_the_reading(unit):
    assert codes(evaluating(unit * 300_000)) == []


PATH = "{type: path, required: true}"
USES_P = "args: [{arg: p}]\nparameters: {p: "


@pytest.mark.parametrize(
    ("body", "code", "place"),
    [
        ("args: [{credential: KEY}]", "CONFLICTING_KEYS", "args[0].credential"),
        ("args: [{concat: [a, {credential: KEY}]}]", "CONFLICTING_KEYS", "args[0].concat[1].credential"),
        ("args: [{file: []}]", "INVALID_PIECE", "args[0]"),
        ("args: [{file: [a], env: A}]", "CONFLICTING_KEYS", "args[0].env"),
        ("args: [{file: [{file: [a]}]}]", "CONFLICTING_KEYS", "args[0].file[0].file"),
        ("args:\n- file:\n  - Accept: text/plain", "UNQUOTED_TEXT", "args[0].file[0]"),
        ("args: [{file: [{arg: p}]}]\nparameters: {p: {type: array}}", "CONFLICTING_KEYS", "args[0].file[0].arg"),
        ("args: [{map: {a: b}}]", "INVALID_PIECE", "args[0]"),
        ("args: [{arg: p, map: {a: b}}]\nparameters: {p: {type: integer}}", "INVALID_VALUE", "args[0].map.a"),
        ("args: [{arg: p, map: {a: b}}]\nparameters: {p: {type: path}}", "CONFLICTING_KEYS", "args[0].map"),
        (
            "args: [{arg: p, map: {a: b}}]\nparameters: {p: {type: string, enum: [c]}}",
            "CONFLICTING_KEYS",
            "args[0].map",
        ),
        ("args: [{arg: p, else: a}]\nparameters: {p: {type: boolean}}", "CONFLICTING_KEYS", "args[0].else"),
        (USES_P + "{type: string, requires: q}}", "UNKNOWN_PARAMETER", "parameters.p.requires[0]"),
        (USES_P + "{type: string, conflicts: [p]}}", "CONFLICTING_KEYS", "parameters.p.conflicts[0]"),
        (USES_P + "{type: string, patternHint: a}}", "CONFLICTING_KEYS", "parameters.p.patternHint"),
        (USES_P + "{type: string, notPattern: (}}", "INVALID_VALUE", "parameters.p.notPattern"),
        (USES_P + "{type: string, schema: {}}}", "CONFLICTING_KEYS", "parameters.p.schema"),
        (USES_P + "{type: object, schema: {type: array}}}", "INVALID_SCHEMA", "parameters.p.schema"),
        (USES_P + "{type: object, enum: [a]}}", "INVALID_VALUE", "parameters.p.enum"),
        (USES_P + "{type: object, default: {}, schema: {required: [a]}}}", "INVALID_DEFAULT", "parameters.p.default"),
        (USES_P + "{type: path, mustExist: on, mustNotExist: on}}", "CONFLICTING_KEYS", "parameters.p.mustNotExist"),
        (USES_P + "{type: path, createParents: on}}\nreadOnly: on", "CONFLICTING_KEYS", "parameters.p.createParents"),
        ("cwd: {arg: p}", "UNKNOWN_PARAMETER", "cwd.arg"),
        ("cwd: {arg: p}\nparameters: {p: {type: string}}", "CONFLICTING_KEYS", "cwd.arg"),
        ("cwd: {args: p}\nparameters: {p: {type: path}}", "UNKNOWN_KEY", "cwd.args"),
        ("approval: sometimes", "INVALID_VALUE", "approval"),
        ("approval: {when: {}}", "INVALID_VALUE", "approval.when"),
        ("approval: {when: {p: a}}", "UNKNOWN_PARAMETER", "approval.when.p"),
        (
            USES_P + "{type: string, enum: [production]}}\napproval: {when: {p: prod}}",
            "INVALID_VALUE",
            "approval.when.p",
        ),
        (USES_P + "{type: object}}\napproval: {when: {p: a}}", "INVALID_VALUE", "approval.when.p"),
        ("approval: always\napprovalPreview: git diff", "EXECUTABLE_HAS_ARGUMENTS", "approvalPreview[0]"),
        ("approval: always\napprovalPreview: [git, {arg: p}]", "INVALID_VALUE", "approvalPreview[1]"),
        ("needs: docker compose", "EXECUTABLE_HAS_ARGUMENTS", "needs[0]"),
        ("hide: [.env]", "CONFLICTING_KEYS", "hide"),
        ("sandbox: read-only\nhide: a\nreveal: a", "CONFLICTING_KEYS", "reveal[0]"),
        ("lock: a/b", "INVALID_VALUE", "lock"),
        ("lock: db\nconcurrency: parallel", "CONFLICTING_KEYS", "lock"),
        ("readyWhen: 'a*'", "INVALID_VALUE", "readyWhen"),
        ("readyWhen: a\ndetachAfterMs: 5", "CONFLICTING_KEYS", "detachAfterMs"),
        ("interactive: on\nargs: [{stdin: json}]", "CONFLICTING_KEYS", "args[0].stdin"),
        ("interactive: on\noutput: {parse: jsonl}", "CONFLICTING_KEYS", "output.parse"),
        ("sandbox: inherit\nkeepChildren: on", "CONFLICTING_KEYS", "keepChildren"),
        ("output: {parse: jsonl, schema: {type: object}}", "INVALID_SCHEMA", "output.schema"),
        ("output: {file: p}", "UNKNOWN_PARAMETER", "output.file"),
        (USES_P + "{type: path}}\noutput: {file: p}", "CONFLICTING_KEYS", "output.file"),
        (USES_P + PATH + "}\noutput: {file: p}\nbackground: always", "CONFLICTING_KEYS", "output.file"),
    ],
)
def test_a_wrong_use_is_one_error_at_its_place(body, code, place):
    diagnostic = only_diagnostic(f"name: a\ndescription: A.\nexecutable: ls\n{body}").as_json()
    assert (diagnostic["code"], diagnostic["path"], diagnostic["severity"]) == (code, place, "error")


@pytest.mark.parametrize(
    ("body", "code", "right_way"),
    [
        ('executable: curl\nargs: ["Bearer $TOKEN"]', "NOT_EXPANDED", "{credential: TOKEN}"),
        ("executable: curl\nargs: [{concat: ['${API_URL}/', a]}]", "NOT_EXPANDED", "Write the value itself"),
        ("executable: ls\nargs: [--config=~/a]", "NOT_EXPANDED", "whole path"),
        ("executable: ls\nargs: ['|', wc]", "NOT_EXPANDED", "mode: bash"),
        ("executable: ls\nenv: {KUBECONFIG: ~/.kube/config}", "NOT_EXPANDED", "whole path"),
        ("executable: ls\nenv: {PATH: 'bin:$PATH'}", "NOT_EXPANDED", "`path` setting"),
        ("executable: ls\nenv: {KEY: '%API_KEY%'}", "NOT_EXPANDED", "{env: KEY, ref: API_KEY}"),
        ("executable: ls\ncwd: $HOME/src", "NOT_EXPANDED", "may start with ~"),
        ("executable: ls\ncredentials: [{env: A, ref: $KEY}]", "NOT_EXPANDED", "`ref: KEY`"),
        (f"mode: bash\ncommand: echo {{{{p}}}}\n{USES_P}{PATH}}}", "PLACEHOLDER", '"$1"'),
        (f"executable: ls\nenv: {{A: '{{p}}'}}\n{USES_P}{PATH}}}", "PLACEHOLDER", "{arg: p}"),
        ("executable: ls\n" + USES_P + "{type: string, default: -la}}", "INVALID_DEFAULT", "allowLeadingDash: true"),
        ("executable: ls\n" + USES_P + "{type: integer, default: -1}}", "INVALID_DEFAULT", "allowLeadingDash: true"),
        ("executable: ./gradlew test", "EXECUTABLE_HAS_ARGUMENTS", "`executable: ./gradlew` and `args: [test]`"),
        ("executable: ls\napprovalPreview: [ls]", "CONFLICTING_KEYS", "approval: always"),
        (
            "executable: ls\nargs: [{file: [a=, {arg: p}, '&b']}]\nparameters: {p: {type: string}}",
            "VALUE_UNESCAPED",
            "url",
        ),
    ],
)
def test_a_habit_from_shells_and_templates_gets_a_warning_and_still_serves(body, code, right_way):
    (declaration,) = load(f"name: a\ndescription: A.\n{body}").declarations
    (diagnostic,) = declaration.diagnostics
    assert (diagnostic.code, diagnostic.severity, bool(declaration.definition)) == (code, "warning", True)
    assert right_way in diagnostic.hint


@pytest.mark.parametrize(
    "body",
    [
        "executable: sh\nargs: [-c, 'echo $HOME']",
        "executable: awk\nargs: ['{print $NFS}']",
        "executable: date\nargs: ['+%Y%m%d%H%M', 'a%C3%A9', '^a$', HEAD~/a]",
        f"mode: bash\ncommand: p=$1; echo ${{p}}\n{USES_P}{PATH}}}",
        "executable: ls\n" + USES_P + "{type: string, default: -la, enum: [-la, -l]}}",
        "executable: ls\nargs: [{arg: p, prefix: --by=}]\nparameters: {p: {type: integer, default: -1}}",
        "executable: ls\nargs: [{file: ['Name: ', {arg: p}, \"\\nA: b\"]}]\nparameters: {p: {type: string}}",
    ],
)
def test_what_only_looks_like_such_a_habit_passes(body):
    assert codes(f"name: a\ndescription: A.\n{body}") == []


@pytest.mark.parametrize(
    ("choices", "found"), [({"a": "-a", "b": "-b"}, []), ({"a": "-a", "b": ["-b", "1"]}, ["POSITION_SHIFT"])]
)
def test_a_map_of_uneven_widths_moves_positions(choices, found):
    pieces = [{"arg": "a", "map": choices}, {"arg": "b"}]
    assert codes(bash_tool('echo "$2"', parameters={"a": REQUIRED, "b": REQUIRED}, args=pieces)) == found
