# Search text and file names with ripgrep, and query JSON with jq
tools:
  - name: search_text
    description: Search files for a regular expression, like grep. Skips ignored files.
    executable: bundled:rg
    successCodes: [0, 1]  # 1 is "nothing found", which is an answer.
    sandbox: inherit
    readOnly: true
    openWorld: false
    concurrency: parallel
    parameters:
      pattern: {type: string, required: true, minLength: 1}
      path: {type: path, default: ., mustExist: true}
      globs: &globs {type: array, items: string, description: "Such as *.py, or !tests to leave out"}
      literal: {type: boolean, description: The pattern is plain text}
      ignore_case: {type: boolean}
      whole_word: {type: boolean}
      context: {type: integer, min: 0}
      max_per_file: {type: integer, min: 1}
      files_only: {type: boolean}
    args:
      - --no-config  # A config file could make it follow links or run a preprocessor.
      - --line-number
      - --with-filename
      - {flag: literal, as: --fixed-strings}
      - {flag: ignore_case, as: --ignore-case}
      - {flag: whole_word, as: --word-regexp}
      - {flag: files_only, as: --files-with-matches}
      - {arg: context, prefix: --context=}
      - {arg: max_per_file, prefix: --max-count=}
      - {arg: globs, prefix: --glob=, repeat: true, allowResponseFile: true}
      - --
      - {arg: pattern, allowLeadingDash: true, allowResponseFile: true}
      - {arg: path}
    examples:
      - {name: finds a word, args: {pattern: '\w', max_per_file: 1}, expect: {matches: ':\d+:'}}
      - {name: stays in the project, args: {pattern: x, path: ..}, expect: {code: INVALID_ARGUMENT}}

  - name: find_files
    description: Find files by name. Skips ignored files.
    executable: bundled:rg
    successCodes: [0, 1]  # 1 is "nothing found", which is an answer.
    sandbox: inherit
    readOnly: true
    openWorld: false
    concurrency: parallel
    parameters:
      path: {type: path, default: ., kind: directory, mustExist: true}
      globs: *globs
    args:
      - --no-config
      - --files
      - --sort=path
      - {arg: globs, prefix: --glob=, repeat: true, allowResponseFile: true}
      - --
      - {arg: path}
    examples:
      - {name: finds a file, expect: {matches: '(?m)^[^\[(\n]'}}

  - name: query_json
    description: Run a jq filter over a JSON file, or over JSON text.
    mode: bash
    command: exec -c jq "$@"  # With no environment, so that `env` and `$ENV` have nothing to show.
    sandbox: inherit
    readOnly: true
    openWorld: false
    concurrency: parallel
    timeoutMs: 30000
    parameters:
      filter: {type: string, default: ., minLength: 1}
      path: {type: path, kind: file, mustExist: true}
      text: {type: string}
      raw: {type: boolean, description: Print strings without quotes}
      slurp: {type: boolean, description: Read all values into one array}
    args:
      - --compact-output
      - {flag: raw, as: --raw-output}
      - {flag: slurp, as: --slurp}
      # `import` and `include` read files from anywhere, but only at the very start of a program.
      - {arg: filter, prefix: ". | ", allowResponseFile: true}
      - {arg: path}
      - {arg: text, stdin: raw}
    examples:
      - {name: adds up, args: {filter: add, text: "[1, 2, 3]"}, expect: {equals: 6}}
      - {name: sees no variable, args: {filter: env.HOME, text: "0"}, expect: {equals: "null"}}
