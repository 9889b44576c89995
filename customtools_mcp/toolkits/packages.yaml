# Add a dependency, with uv, Poetry, PDM, npm, pnpm, yarn or bun
tools:
  - name: add_package
    description: Add dependencies to the project.
    executable: bundled:add-package
    cwd: {arg: package}
    sandbox: inherit  # So each registry takes a yes, and install scripts are confined.
    readOnly: false
    output: {parse: terminal}
    timeoutMs: 600000
    detachAfterMs: 50000
    parameters:
      names:
        type: array
        items: string
        required: true
        minItems: 1
        pattern: '[@\w][\w@./+=<>!~^*,\[\]-]*'
        patternHint: a name and any version
      dev: {type: boolean}
      package: {type: path, description: Its folder}
      language: {type: string, enum: [python, node]}
    args: [{arg: language, prefix: --language=}, {flag: dev, as: --dev}, {arg: names, repeat: true, allowResponseFile: true}]
    examples:
      - {name: takes no option, args: {names: [--global]}, expect: {code: INVALID_ARGUMENT}}
