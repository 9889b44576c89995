# List and build the targets of a Makefile with GNU make
tools:
  - name: make_targets
    description: List the Makefile's targets.
    mode: bash
    command: |
      # The goal "." always exists and builds nothing. Exit code 1 only says that it is out of date.
      rules=$(make --print-data-base --question --no-builtin-rules .) || [[ $? == 1 ]] || exit
      awk -v RS= -F '\n' '/# Files/ { on = 1 } on && !/# Not a target/ {
        for (i = 1; i <= NF; i++) if ($i ~ /^[[:alnum:]_][^ :=%]*:/) { sub(/:.*/, "", $i); print $i; break }
      }' <<<"$rules" | sort -u
    env: {LC_ALL: C}  # The headings above are English.
    readOnly: false  # Merely reading a Makefile runs its $(shell …) calls.
    idempotent: true
    examples:
      - {name: finds a target, expect: {matches: '(?m)^\w[^ ]*$'}}

  - name: make
    description: Build targets of the Makefile, or with none, its default target.
    executable: make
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
        description: Names from make_targets. Variables can't be set
      jobs: {type: integer, min: 1, max: 64, description: How many recipes may run at once}
      keep_going: {type: boolean, description: Carry on with other targets after a failure}
      dry_run: {type: boolean, description: Print the recipes instead of running them}
    args:
      - {arg: jobs, prefix: --jobs=}
      - {flag: keep_going, as: --keep-going}
      - {flag: dry_run, as: --dry-run}
      - --
      - {arg: targets, repeat: true}
    examples:
      - {name: plans the default target, args: {dry_run: true}, expect: {matches: '\w'}}
      - {name: sets no variable, args: {targets: [SHELL=python]}, expect: {code: INVALID_ARGUMENT}}
