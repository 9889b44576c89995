# Read a git repository without running its programs; switch, stage and commit with approval
tools:
  - name: git_status
    description: Show the branch and the changed files. Column one is staged, column two unstaged, ?? untracked.
    mode: bash
    command: &git_without_programs |
      git rev-parse --git-dir >/dev/null || exit  # Outside a repository, `git diff` would take a revision for a file.
      # A repository names its own filters and hooks, so they are looked up, and each is set to nothing.
      # The user's own filters, such as Git LFS, stay on.
      IFS=$'\n'; set -f
      for entry in $(git config --show-scope --name-only --get-regexp "$PROGRAM_KEYS"); do
        [[ $entry == global?filter.* || $entry == system?filter.* ]] || off+=("--config-env=${entry#*$'\t'}=BLANK")
      done
      for word; do
        # git takes a date without a time for that day at the present time.
        [[ $word != --since=* || $word =~ ago|hour|minute|second|now|[0-9]{9} ]] || word="--since=00:00 ${word#*=}"
        words+=("$word")
      done
      BLANK= exec git "${off[@]}" -c core.fsmonitor= -c core.hooksPath=/dev/null -c core.quotePath=false "${words[@]}"
    env: &environment
      PROGRAM_KEYS: ^(filter|hook|merge|lfs\.extension)\..*\.(clean|smudge|process|event|driver|required)$
      GIT_NO_LAZY_FETCH: 1  # A partial clone would fetch what it lacks, by the repository's own ssh command.
      GIT_ALLOW_PROTOCOL: no_protocol  # The same, before git 2.39.4.
      GIT_OPTIONAL_LOCKS: 0
      LC_ALL: C  # Or a filter whose name isn't UTF-8 would escape the lookup.
      MSYS2_ARG_CONV_EXCL: "*"  # Git for Windows' bash rewrites arguments that look like paths.
    sandbox: inherit  # A shell can write an index that names any file.
    readOnly: true
    openWorld: false
    concurrency: parallel
    parameters:
      paths: &paths {type: array, items: path, description: "Files, folders or globs"}
    args: [status, --short, --branch, --ignore-submodules=dirty, --, {arg: paths}]
    examples:
      - {name: names the branch, expect: {matches: '^## '}}

  - name: git_diff
    description: Show changes as a patch, by default the unstaged ones. Untracked files are left out.
    mode: bash
    command: *git_without_programs
    env: *environment
    sandbox: inherit
    readOnly: true
    openWorld: false
    concurrency: parallel
    parameters:
      staged: {type: boolean}
      revision: &revision
        type: string
        pattern: '[\w@](?:[\w@.~^{}+#-]|/\w)*'
        patternHint: a branch, commit or range
      paths: *paths
      stat: &stat {type: boolean, description: Count each file's changed lines}
      context: {type: integer, min: 0}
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
    description: List the history of commits, newest first.
    mode: bash
    command: *git_without_programs
    env: *environment
    sandbox: inherit
    readOnly: true
    openWorld: false
    concurrency: parallel
    parameters:
      revision: *revision
      paths: *paths
      limit: {type: integer, default: 20, min: 1, max: 1000}
      message: {type: string, description: Text in the message}
      author: {type: string}
      changed_text: {type: string, description: Text that was added or removed}
      since: {type: string, description: "2025-01-31, 2 weeks ago"}
      stat: *stat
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
    description: Show a commit's message and patch, or with `path`, that file as it was then.
    mode: bash
    command: *git_without_programs
    env: *environment
    sandbox: inherit
    readOnly: true
    openWorld: false
    concurrency: parallel
    parameters:
      revision: {<<: *revision, default: HEAD}
      path: {type: path}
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
      - {concat: [{arg: revision, allowResponseFile: true}, {arg: path, prefix: ":./"}]}
      - --
    examples:
      - {name: the last commit, args: {stat: true}, expect: {matches: '(?m)^commit [0-9a-f]{4,}'}}

  - name: git_blame
    description: Show who last changed each line of a file, and when.
    mode: bash
    command: *git_without_programs
    env: *environment
    sandbox: inherit
    readOnly: true
    openWorld: false
    concurrency: parallel
    parameters:
      path: {type: path, required: true, kind: file}
      start_line: {type: integer, default: 1, min: 1}
      end_line: {type: integer, min: 1}
      revision: *revision
    args:
      - blame
      - --no-textconv
      - --date=short
      - {concat: [-L, {arg: start_line}, ",", {arg: end_line}]}
      - {arg: revision, allowResponseFile: true}
      - --
      - {arg: path}
    examples:
      - {name: stays in the project, args: {path: ../elsewhere}, expect: {code: INVALID_ARGUMENT}}

  - name: git_branch
    description: List the branches, the newest first. * marks the current one.
    mode: bash
    command: *git_without_programs
    env: *environment
    sandbox: inherit
    readOnly: true
    openWorld: false
    concurrency: parallel
    args: [branch, --list, --all, --verbose, --no-color, --sort=-committerdate]
    examples:
      - {name: marks the current one, expect: {matches: '(?m)^\* '}}

  - name: git_switch
    description: Switch to a branch, or create a new one at the current commit. Uncommitted changes come along.
    executable: bundled:git-switch  # The question shows the protected files that would change.
    needs: [git]
    sandbox: inherit
    approval: {when: {create: false}}
    readOnly: false
    destructive: false
    openWorld: false
    lock: git
    parameters:
      branch: {type: string, required: true, pattern: '\w[\w./+#@-]*', patternHint: a branch's name}
      create: {type: boolean, default: false}
    args: [{arg: branch}, {flag: create, as: --create}]
    examples:
      - {name: takes no option, args: {branch: --discard-changes}, expect: {code: INVALID_ARGUMENT}}

  - name: git_add
    description: Stage new, changed or deleted files. Name each file, not its folder.
    executable: git
    sandbox: inherit  # It runs the repository's filters.
    approval: always
    readOnly: false
    destructive: false
    openWorld: false
    lock: git
    parameters:
      # A folder could hold a credentials file, which git_diff would then show.
      paths: {type: array, items: path, kind: file, required: true, minItems: 1}
    args: [--literal-pathspecs, add, --verbose, --, {arg: paths}]
    examples:
      - {name: takes no folder, args: {paths: [.]}, expect: {code: INVALID_ARGUMENT}}

  - name: git_unstage
    description: Unstage files. Their content stays as it is.
    mode: bash
    command: *git_without_programs
    env: *environment
    sandbox: inherit
    readOnly: false
    destructive: false
    openWorld: false
    lock: git
    parameters:
      paths: {type: array, items: path, required: true, minItems: 1}
    args: [--literal-pathspecs, reset, --quiet, --, {arg: paths}]
    examples:
      - {name: stays in the project, args: {paths: [..]}, expect: {code: INVALID_ARGUMENT}}

  - name: git_commit
    description: Commit the staged changes, with the repository's hooks and signing.
    executable: bundled:git-commit  # The approved commit is signed outside the sandbox.
    needs: [git]
    sandbox: inherit  # Hooks are the project's own code.
    approval: always
    # The hashes change with the staged content, which voids an approval that was given for something else.
    approvalPreview:
      [git, -c, core.fsmonitor=, -c, core.quotePath=false, diff, --cached, --raw, --no-renames, --abbrev=12,
       --no-relative, --no-ext-diff, --no-textconv, --no-color, --ignore-submodules=none]
    readOnly: false
    destructive: false
    openWorld: false
    lock: git
    output: {parse: terminal}
    timeoutMs: 600000
    detachAfterMs: 50000
    parameters:
      message: {type: string, required: true, minLength: 1}
    args: [{arg: message, stdin: raw}]
    examples:
      - {name: needs a message, args: {message: ""}, expect: {code: INVALID_ARGUMENT}}
