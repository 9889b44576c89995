# Run the scripts and tests of package.json, with npm, pnpm, yarn or bun
tools:
  - name: npm_scripts
    description: List the scripts of package.json.
    executable: bundled:npm-scripts
    sandbox: inherit
    readOnly: true
    openWorld: false
    concurrency: parallel
    parameters:
      package: &package {type: path, default: ., kind: directory, mustExist: true, description: Its folder}
    args: [{arg: package}]
    examples:
      - {name: reads package.json, expect: {matches: '^\{'}}

  - name: npm_run
    description: Run a script of package.json with the project's package manager (npm, pnpm, yarn or bun).
    executable: bundled:npm-run
    env: &environment
      CI: "true"  # Test runners then run once, and don't watch.
      NPM_CONFIG_UPDATE_NOTIFIER: "false"
    sandbox: inherit
    readOnly: false  # Scripts are the project's own code.
    output: {parse: terminal}
    timeoutMs: 600000
    detachAfterMs: 50000
    background: true
    concurrency: parallel  # Or a dev server would keep the tests waiting.
    parameters:
      script: {type: string, required: true}
      paths: {type: array, items: path, mustExist: true, absolute: true, description: Files for the script}
      package: *package
    args: [{arg: package}, {arg: script}, {arg: paths}]
    examples:
      - {name: runs only what is declared, args: {script: no-such-script}, expect: {code: INVALID_ARGUMENT}}

  - name: node_test
    description: Run the JavaScript tests, or some of them.
    executable: bundled:node-test
    cwd: {arg: package}
    env: *environment
    sandbox: inherit
    readOnly: false
    successCodes: [0, 1]  # 1 is "some tests failed", which is an answer.
    output: {parse: terminal}
    timeoutMs: 600000
    detachAfterMs: 50000
    parameters:
      paths: {type: array, items: path, mustExist: true, description: Relative to the package}
      keyword: {type: string, description: Text in the test's name}
      package: {type: path, description: "In a monorepo, its folder"}
    args: [{arg: keyword, prefix: --keyword=, omitIfEmpty: true, allowResponseFile: true}, {arg: paths}]
    examples:
      - {name: stays in the project, args: {paths: [..]}, expect: {code: INVALID_ARGUMENT}}
