# Test, build, vet and format Go code
tools:
  - name: go_test
    description: Run the Go tests, or some of them.
    executable: go
    cwd: {arg: package}
    sandbox: inherit
    readOnly: false  # Tests are the project's own code.
    successCodes: [0, 1]  # 1 is "some tests failed", which is an answer.
    timeoutMs: 600000
    detachAfterMs: 50000
    parameters:
      paths: &folders {type: array, items: path, default: [.], notPattern: '\.go$', patternHint: a folder}
      keyword: {type: string, description: "Text in the test's name, or a -run expression"}
      package: &module {type: path, description: The folder of go.mod}
    args:
      - test
      - {arg: keyword, prefix: -run=, omitIfEmpty: true}
      - &packages {arg: paths, prefix: ./, suffix: /...}  # Without ./ it would be an import path.
    examples: &examples
      - {name: stays in the project, args: {paths: [..]}, expect: {code: INVALID_ARGUMENT}}

  - name: go_build
    description: Check that Go code compiles. It leaves no binary.
    executable: go
    cwd: {arg: package}
    sandbox: inherit
    readOnly: false  # It may download modules, and run a C compiler.
    successCodes: [0, 1]  # 1 is "it doesn't compile"
    timeoutMs: 600000
    detachAfterMs: 50000
    parameters: {paths: *folders, package: *module}
    # Go keeps the binary of a lone package. With a second one it keeps none, on any system.
    args: [build, *packages, unsafe]
    examples: *examples

  - name: go_vet
    description: Lint Go code.
    executable: go
    cwd: {arg: package}
    sandbox: inherit
    readOnly: false
    successCodes: [0, 1]  # 1 is "found something"
    timeoutMs: 600000
    detachAfterMs: 50000
    parameters: {paths: *folders, package: *module}
    args: [vet, *packages]
    examples: *examples

  - name: go_format
    description: Format Go files in place.
    executable: bundled:go-format
    sandbox: inherit
    readOnly: false
    destructive: false
    openWorld: false
    parameters:
      paths: {type: array, items: path, mustExist: true, extensions: [.go], default: [.]}
      diff: {type: boolean, default: false, description: Show the changes and write nothing}
    args: [{flag: diff, as: -d, else: -w}, {arg: paths}]
    examples: *examples
