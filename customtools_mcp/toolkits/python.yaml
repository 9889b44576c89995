# Test with pytest, lint and format with ruff, and check types with mypy
tools:
  - name: pytest
    description: Run the Python tests.
    executable: project:pytest
    sandbox: inherit
    readOnly: false  # Tests are the project's own code.
    successCodes: [0, 1]  # 1 is "some tests failed", which is an answer.
    timeoutMs: 600000
    detachAfterMs: 50000
    parameters:
      paths: {type: array, items: path, mustExist: true}
      node_ids:
        type: array
        items: string
        # A relative path that can't climb, since no part of it starts with a dot.
        pattern: '(?:\w[\w. -]*/)*\w[\w. -]*::.+'
        patternHint: like tests/test_cart.py::test_total
      keyword: {type: string, description: "Text in the test's name, or a -k expression"}
      marker: {type: string, description: A -m expression}
      last_failed: {type: boolean}
      max_failures: {type: integer, min: 1}
      collect_only: {type: boolean}
    args:
      - --quiet
      - --tb=short
      - --color=no
      - {arg: keyword, option: -k, omitIfEmpty: true}
      - {arg: marker, option: -m, omitIfEmpty: true}
      - {flag: last_failed, as: --last-failed}
      - {arg: max_failures, prefix: --maxfail=}
      - {flag: collect_only, as: --collect-only}
      - {arg: paths}
      - {arg: node_ids, repeat: true}
    examples:
      - {name: finds the tests, args: {collect_only: true}, expect: {contains: .py}}
      - {name: stays in the project, args: {node_ids: ["../x.py::test"]}, expect: {code: INVALID_ARGUMENT}}

  - name: ruff_check
    description: Lint Python files.
    executable: project:ruff
    sandbox: inherit
    readOnly: true
    openWorld: false
    concurrency: parallel
    successCodes: [0, 1]  # 1 is "found something"
    parameters:
      paths: {type: array, items: path, mustExist: true}
      rules:
        type: array
        items: string
        pattern: '[A-Z]+[0-9]*'
        patternHint: a rule or group, like F401
    args:
      - check
      - --no-fix  # The project's settings could turn fixing on.
      - --no-fix-only
      - --no-cache
      - --output-format=concise
      - {arg: rules, prefix: --select=, join: ","}
      - --
      - {arg: paths}
    examples:
      - {name: gives a verdict, expect: {matches: 'All checks passed|Found \d+ '}}

  - name: ruff_fix
    description: Apply ruff's safe lint fixes.
    executable: project:ruff
    sandbox: inherit
    readOnly: false
    destructive: false
    openWorld: false
    successCodes: [0, 1]  # 1 is "something remains"
    parameters:
      # Ruff takes any file that it is given by name for Python.
      paths: &python {type: array, items: path, mustExist: true, extensions: [.py, .pyi, .pyw, .ipynb]}
    args: [check, --fix, --no-unsafe-fixes, --no-cache, --output-format=concise, --, {arg: paths}]
    examples:
      - {name: stays in the project, args: {paths: [..]}, expect: {code: INVALID_ARGUMENT}}

  - name: ruff_format
    description: Format Python files in place.
    executable: project:ruff
    sandbox: inherit
    readOnly: false
    destructive: false
    openWorld: false
    successCodes: [0, 1]  # 1 is "would change something"
    parameters:
      paths: *python
      diff: {type: boolean, description: Only show the changes}
    args: [format, --no-cache, {flag: diff, as: --diff}, --, {arg: paths}]
    examples:
      - {name: gives a verdict, args: {diff: true}, expect: {contains: formatted}}

  - name: mypy
    description: Check Python types, by default where the project's settings say.
    executable: project:mypy
    sandbox: inherit
    readOnly: false  # It writes its cache, and runs the plugins that the project names.
    successCodes: [0, 1]  # 1 is "found something"
    timeoutMs: 600000
    detachAfterMs: 50000
    parameters:
      paths: {type: array, items: path, mustExist: true}
    args: [--no-pretty, --no-color-output, --, {arg: paths}]
    examples:
      - {name: stays in the project, args: {paths: [..]}, expect: {code: INVALID_ARGUMENT}}
