# List and run the scripts of package.json with npm
tools:
  - name: npm_scripts
    description: List the scripts of package.json, each with its command.
    executable: npm
    readOnly: true
    openWorld: false
    concurrency: parallel
    parameters:
      package: {type: path, kind: directory, mustExist: true, description: "In a monorepo, the package's folder"}
    args: [pkg, get, scripts, --json, --no-update-notifier, {arg: package, prefix: --workspace=}]
    examples:
      - {name: reads package.json, expect: {matches: '^(\{|$)'}}

  - name: npm_run
    description: Run a script of package.json, such as test, lint or build. Run a dev server in the background.
    executable: npm
    env: {CI: "true"}  # Test runners then run once, and don't watch.
    readOnly: false  # Scripts are the project's own code.
    output: {parse: terminal}
    timeoutMs: 600000
    detachAfterMs: 50000
    background: true
    concurrency: parallel  # Or a dev server would keep the tests waiting.
    parameters:
      script:
        type: string
        required: true
        # Not `env`: npm supplies that script itself, and it runs its arguments as a command.
        pattern: '\w[\w:./-]{3,}|[a-df-z][\w:]{0,2}|e[a-mo-z0-9]\w?'
        description: A name from npm_scripts, other than env
      paths: {type: array, items: path, mustExist: true, absolute: true, description: Files to hand to the script}
      package: {type: path, kind: directory, mustExist: true, description: "In a monorepo, the package's folder"}
    args: [run, --no-update-notifier, {arg: package, prefix: --workspace=}, {arg: script}, --, {arg: paths}]
    examples:
      - {name: runs only what is declared, args: {script: no-such-script}, expect: {code: PROCESS_EXIT}}
      - {name: refuses npm's own env script, args: {script: env}, expect: {code: INVALID_ARGUMENT}}
