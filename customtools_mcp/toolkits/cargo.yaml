# Test, build, lint and format Rust code with Cargo
tools:
  - name: cargo_test
    description: Run the Rust tests, or some of them.
    executable: cargo
    cwd: {arg: package}
    sandbox: inherit
    readOnly: false  # Tests and build scripts are the project's own code.
    successCodes: [0, 101]  # 101 is "some tests failed", which is an answer.
    timeoutMs: 600000
    detachAfterMs: 50000
    parameters:
      keyword: {type: string, description: Text in the test's name}
      package: &crate {type: path, description: The folder of Cargo.toml}
    args: [test, --quiet, --color=never, --no-fail-fast, --, {arg: keyword, omitIfEmpty: true}]
    examples: &examples
      - {name: stays in the project, args: {package: ..}, expect: {code: INVALID_ARGUMENT}}

  - name: cargo_build
    description: Build Rust code.
    executable: cargo
    cwd: {arg: package}
    sandbox: inherit
    readOnly: false
    successCodes: [0, 101]  # 101 is "it doesn't compile"
    timeoutMs: 600000
    detachAfterMs: 50000
    parameters: {package: *crate}
    args: [build, --quiet, --color=never]
    examples: *examples

  - name: cargo_clippy
    description: Lint Rust code.
    executable: cargo
    cwd: {arg: package}
    sandbox: inherit
    readOnly: false
    successCodes: [0, 101]  # 101 is "found an error"
    timeoutMs: 600000
    detachAfterMs: 50000
    parameters: {package: *crate}
    args: [clippy, --quiet, --color=never, --tests]  # Benchmarks often need a nightly compiler.
    examples: *examples

  - name: cargo_format
    description: Format Rust files in place.
    executable: cargo
    cwd: {arg: package}
    sandbox: inherit
    readOnly: false
    successCodes: [0, 1]  # 1 is "would change something"
    parameters:
      package: *crate
      diff: {type: boolean, default: false, description: Show the changes and write nothing}
    args: [fmt, --, --color=never, {flag: diff, as: --check, else: --files-with-diff}]
    examples: *examples
