# One tool of each kind. From the top of this repository:
#   customtools-mcp test --config examples/tools.yaml

tools:
  # A fixed command.
  - name: git_version
    description: Show which version of git is installed.
    executable: git
    args: [--version]
    readOnly: true
    concurrency: parallel
    examples:
      - {name: names git, expect: {contains: git version}}

  # A program with parameters.
  - name: search_code
    description: Search the project's files for a regular expression.
    executable: rg
    readOnly: true
    concurrency: parallel
    successCodes: [0, 1]  # 1 is "no match"
    parameters:
      pattern: {type: string, required: true, description: What to look for}
      path: {type: path, default: .}
      globs: {type: array, items: string, description: "Only files that match, such as *.py"}
      limit: {type: integer, min: 1, max: 500, description: The most matches in one file}
      ignore_case: {type: boolean}
    args:
      - --line-number
      - {flag: ignore_case, as: -i}
      - {arg: limit, option: --max-count}
      - {arg: globs, option: -g, repeat: true}
      - --
      - {arg: pattern, allowLeadingDash: true, allowResponseFile: true}
      - {arg: path}
    examples:
      - {name: finds the title, args: {pattern: customtools, globs: ["*.md"]}, expect: {contains: README.md}}
      - {name: stays in the project, args: {pattern: x, path: ..}, expect: {code: INVALID_ARGUMENT}}

  # A script, fed on stdin.
  - name: common_words
    description: List the most common words of a text.
    mode: script
    interpreter: python3
    script: scripts/common_words.py
    readOnly: true
    concurrency: parallel
    parameters:
      text: {type: string, required: true}
      count: {type: integer, default: 5, min: 1, max: 100}
    args:
      - {arg: count}
      - {arg: text, stdin: raw}
    examples:
      - {name: counts, args: {text: to be or not to be, count: 1}, expect: {equals: 2 to}}

  # A bash snippet. Values arrive as "$1", "$2"…, never as source.
  - name: longest_lines
    description: Show the length and number of a file's longest lines.
    mode: bash
    command: awk '{print length, NR}' "$1" | sort -rn | sed -n "1,$2p"
    readOnly: true
    concurrency: parallel
    parameters:
      file: {type: path, required: true, kind: file, mustExist: true}
      count: {type: integer, default: 3, min: 1}
    args: [{arg: file}, {arg: count}]
    examples:
      - {name: one line, args: {file: README.md, count: 1}, expect: {matches: '^\d+ \d+$'}}

  # A PowerShell snippet. Values arrive in variables or on stdin.
  - name: days_between
    description: Count the days from one date to another.
    mode: powershell
    command: |
      $dates = [Console]::In.ReadToEnd() | ConvertFrom-Json
      (New-TimeSpan -Start $dates.start -End $dates.end).Days
    readOnly: true
    concurrency: parallel
    parameters:
      start: {type: string, required: true, pattern: '\d{4}-\d\d-\d\d'}
      end: {type: string, required: true, pattern: '\d{4}-\d\d-\d\d'}
    args: [{stdin: json}]
    examples:
      - {name: a leap year, args: {start: 2024-01-01, end: 2025-01-01}, expect: {equals: 366}}

  # JSON output, checked against a schema and published as structured content.
  - name: file_facts
    description: Give a file's size, line count and SHA-256.
    mode: script
    interpreter: python3
    script: scripts/file_facts.py
    readOnly: true
    concurrency: parallel
    parameters:
      file: {type: path, required: true, kind: file, mustExist: true}
    args: [{arg: file}]
    output:
      parse: json
      schema:
        type: object
        properties:
          bytes: {type: integer}
          lines: {type: integer}
          sha256: {type: string, pattern: '^[0-9a-f]{64}$'}
        required: [bytes, lines, sha256]
    examples:
      - {name: has a digest, args: {file: README.md}, expect: {contains: sha256}}
