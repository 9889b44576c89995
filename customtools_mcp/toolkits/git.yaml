# Read a git repository without running its programs; stage and commit with approval
tools:
  - name: git_status
    description: >-
      Show the branch, then a line for each changed file. The first column is what is staged, the second what is not,
      and ?? is untracked.
    mode: bash
    command: &git_without_programs |
      git rev-parse --git-dir >/dev/null || exit  # Outside a repository, `git diff` would take a revision for a file.
      # A repository names its own filters and hooks, so they are looked up, and each is set to nothing.
      IFS=$'\n'; set -f
      for key in $(git config --name-only --get-regexp "$PROGRAM_KEYS"); do off+=("--config-env=$key=BLANK"); done
      BLANK= exec git "${off[@]}" -c core.fsmonitor= -c core.hooksPath=/dev/null -c core.quotePath=false "$@"
    env: &environment
      PROGRAM_KEYS: ^(filter|hook|merge)\..*\.(clean|smudge|process|event|driver|required)$
      GIT_NO_LAZY_FETCH: 1  # A partial clone would fetch what it lacks, by the repository's own ssh command.
      GIT_ALLOW_PROTOCOL: no_protocol  # The same, before git 2.39.4.
      GIT_LITERAL_PATHSPECS: 1
      GIT_OPTIONAL_LOCKS: 0
      LC_ALL: C  # Or a filter whose name isn't UTF-8 would escape the lookup.
      MSYS2_ARG_CONV_EXCL: "*"  # Git for Windows' bash rewrites arguments that look like paths.
    readOnly: true
    openWorld: false
    concurrency: parallel
    parameters:
      paths: {type: array, items: path, description: Only these files or folders}
    args: [status, --short, --branch, --ignore-submodules=dirty, --, {arg: paths}]
    examples:
      - {name: names the branch, expect: {matches: '^## '}}

  - name: git_diff
    description: Show changes as a patch. By default, those that are not staged yet; untracked files are never in it.
    mode: bash
    command: *git_without_programs
    env: *environment
    readOnly: true
    openWorld: false
    concurrency: parallel
    parameters:
      staged: {type: boolean, description: Show what the next commit would hold}
      revision:
        type: string
        pattern: &revision '[\w@](?:[\w@.~^{}+#-]|/\w)*'
        description: Compare with this commit (HEAD, main), or compare two (main...HEAD)
      paths: {type: array, items: path, description: Only these files or folders}
      stat: &stat {type: boolean, description: Only count each file's changed lines}
      context: {type: integer, min: 0, max: 100, description: Lines around each change}
    args:
      - diff
      - --no-color
      - --no-ext-diff
      - --no-textconv
      - --submodule=short
      - --ignore-submodules=dirty
      - {flag: staged, as: --cached}
      - {arg: context, prefix: --unified=}
      - {flag: stat, as: --stat=200}
      - {arg: revision, allowResponseFile: true}
      - --
      - {arg: paths}
    examples:
      - {name: a commit equals itself, args: {revision: HEAD..HEAD}, expect: {equals: ""}}
      - {name: takes no option, args: {revision: --output=x}, expect: {code: INVALID_ARGUMENT}}

  - name: git_log
    description: List commits, newest first, as hash, date, author and subject.
    mode: bash
    command: *git_without_programs
    env: *environment
    readOnly: true
    openWorld: false
    concurrency: parallel
    parameters:
      revision: {type: string, pattern: *revision, description: "A branch, commit or range (main..HEAD)"}
      paths: {type: array, items: path, description: Only commits that touch these files or folders}
      limit: {type: integer, default: 20, min: 1, max: 1000, description: The most commits to list}
      message: {type: string, description: Only commits whose message contains this text}
      author: {type: string, description: Only commits whose author's name or address contains this text}
      changed_text: {type: string, description: Only commits that add or remove this text}
      since: {type: string, maxLength: 40, description: "Only commits after this date (2025-01-31, 2 weeks ago)"}
      stat: {type: boolean, description: List each commit's files too}
    args:
      - log
      - --no-color
      - --no-show-signature
      - --no-ext-diff
      - --no-textconv
      - --fixed-strings
      - "--format=%h %as %an: %s"
      - {arg: limit, prefix: --max-count=}
      - {arg: message, prefix: --grep=, omitIfEmpty: true, allowResponseFile: true}
      - {arg: author, prefix: --author=, omitIfEmpty: true, allowResponseFile: true}
      - {arg: changed_text, prefix: -S, omitIfEmpty: true, allowResponseFile: true}
      - {arg: since, prefix: --since=, omitIfEmpty: true}
      - {flag: stat, as: --stat=200}
      - {arg: revision, allowResponseFile: true}
      - --
      - {arg: paths}
    examples:
      - {name: the last commit, args: {limit: 1}, expect: {matches: '^[0-9a-f]{4,} \d{4}-\d\d-\d\d '}}

  - name: git_show
    description: Show a commit's message and patch, or with `file`, that file as it was in the commit.
    mode: bash
    command: *git_without_programs
    env: *environment
    readOnly: true
    openWorld: false
    concurrency: parallel
    parameters:
      revision: {type: string, default: HEAD, pattern: *revision, description: "A commit, branch or tag"}
      file: {type: path, description: Print this file's whole content instead}
      stat: *stat
    args:
      - show
      - --no-color
      - --no-show-signature
      - --no-ext-diff
      - --no-textconv
      - --submodule=short
      - --diff-merges=first-parent
      - --format=medium
      - {flag: stat, as: --stat=200}
      - {concat: [{arg: revision, allowResponseFile: true}, {arg: file, prefix: ":./"}]}
      - --
    examples:
      - {name: the last commit, args: {stat: true}, expect: {matches: '(?m)^commit [0-9a-f]{4,}'}}

  - name: git_blame
    description: Show the commit, author and date that last changed each line of a file.
    mode: bash
    command: *git_without_programs
    env: *environment
    readOnly: true
    openWorld: false
    concurrency: parallel
    parameters:
      file: {type: path, required: true, kind: file}
      start_line: {type: integer, default: 1, min: 1}
      end_line: {type: integer, min: 1}
      revision: {type: string, pattern: *revision, description: The file as of this commit}
    args:
      - blame
      - --no-textconv
      - --date=short
      - {concat: [-L, {arg: start_line}, ",", {arg: end_line}]}
      - {arg: revision, allowResponseFile: true}
      - --
      - {arg: file}
    examples:
      - {name: stays in the project, args: {file: ../elsewhere}, expect: {code: INVALID_ARGUMENT}}

  - name: git_add
    description: Stage new, changed or deleted files for git_commit. Name each file; folders are refused.
    mode: bash
    command: *git_without_programs
    env:
      <<: *environment
      # `required` stays, so a file that needs its filter (Git LFS, git-crypt) is refused and not staged raw.
      PROGRAM_KEYS: ^(filter|hook)\..*\.(clean|smudge|process|event)$
    approval: always
    readOnly: false
    destructive: false
    idempotent: true
    openWorld: false
    parameters:
      # Given a folder, git would look into the submodules there, under their own config.
      files: {type: array, items: path, kind: file, required: true, minItems: 1}
    args: [add, --verbose, --, {arg: files}]
    examples:
      - {name: takes no folder, args: {files: [.]}, expect: {code: INVALID_ARGUMENT}}

  - name: git_commit
    description: Commit what is staged. No hook runs, so run the project's checks first. The commit is not signed.
    mode: bash
    command: |
      IFS=$'\n'; set -f
      for key in $(git config --name-only --get-regexp "$PROGRAM_KEYS"); do off+=("--config-env=$key=BLANK"); done
      off+=(-c core.fsmonitor= -c core.hooksPath=/dev/null -c maintenance.auto=false)
      export BLANK=
      # With nothing staged, git would look into the submodules, under their own config.
      staged=$(git "${off[@]}" diff --cached --name-only --no-relative --ignore-submodules=none) || exit
      [[ $staged ]] || { echo "Nothing is staged: call git_add first." >&2; exit 1; }
      exec git "${off[@]}" commit --no-gpg-sign --file=-
    env: *environment
    approval: always
    readOnly: false
    destructive: false
    idempotent: false
    openWorld: false
    parameters:
      message: {type: string, required: true, minLength: 1, description: "A short subject, a blank line, then why"}
    args: [{arg: message, stdin: raw}]
    examples:
      - {name: needs a message, args: {message: ""}, expect: {code: INVALID_ARGUMENT}}
