# List and build the targets of a Makefile with GNU make
tools:
  - name: make_targets
    description: List the Makefile's targets, with their comments.
    executable: bundled:make-targets
    sandbox: inherit
    readOnly: false  # Merely reading a Makefile runs its $(shell …) calls.
    examples:
      - {name: finds a target, expect: {matches: '(?m)^\w'}}

  - name: make
    description: Build targets of the Makefile, or with none, its default target.
    executable: make
    sandbox: inherit
    readOnly: false  # Recipes are the project's own code.
    output: {parse: terminal}
    timeoutMs: 600000
    detachAfterMs: 50000
    parameters:
      targets:
        type: array
        items: string
        # No `=`, since SHELL=… would choose the program, and no part that starts with a dot and could climb.
        pattern: '\w[\w.+-]*(?:/\w[\w.+-]*)*'
        patternHint: a name from make_targets
      jobs: {type: integer, min: 1, max: 64}
      keep_going: {type: boolean}
      dry_run: {type: boolean}
    args:
      - {arg: jobs, prefix: --jobs=}
      - {flag: keep_going, as: --keep-going}
      - {flag: dry_run, as: --dry-run}
      - --
      - {arg: targets, repeat: true}
    examples:
      - {name: plans the default target, args: {dry_run: true}, expect: {matches: '\w'}}
      - {name: sets no variable, args: {targets: [SHELL=python]}, expect: {code: INVALID_ARGUMENT}}
