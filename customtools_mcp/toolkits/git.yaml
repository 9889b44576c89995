# Read a git repository without running its programs; stage, and switch and commit with approval
tools:
  - name: git_status
    description: Show the branch and the changed files. Column one is staged, column two unstaged, ?? untracked.
    executable: bundled:git  # git, with every program that the repository names switched off.
    needs: [git]
    sandbox: inherit  # A shell can write an index that names any file.
    readOnly: true
    openWorld: false
    concurrency: parallel
    parameters:
      paths: &paths {type: array, items: path, description: "Files, folders or globs"}
    args: [status, --short, --branch, --untracked-files=normal, --ignore-submodules=dirty, --, {arg: paths}]
    examples:
      - {name: names the branch, expect: {matches: '^## '}}

  - name: git_diff
    description: Show changes as a patch, by default the unstaged ones. Untracked files are left out.
    executable: bundled:git
    needs: [git]
    sandbox: inherit
    readOnly: true
    openWorld: false
    concurrency: parallel
    parameters:
      staged: {type: boolean}
      revision: &revision
        type: string
        pattern: '[\w@](?:[^\s:/\\]|/[^\s:/\\.])*'
        patternHint: a branch, commit or range
      paths: *paths
      stat: &stat {type: boolean, description: Count each file's changed lines}
      context: {type: integer, min: 0}
    args:
      - diff
      - --no-notes  # Outside a repository this is an error, where git would compare any two files.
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
    executable: bundled:git
    needs: [git]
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
    executable: bundled:git
    needs: [git]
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
    executable: bundled:git
    needs: [git]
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
    executable: bundled:git
    needs: [git]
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
      branch: {type: string, required: true, pattern: '\w[^\s:~^?*\[\\]*', patternHint: a branch's name}
      create: {type: boolean, default: false}
    args: [{arg: branch}, {flag: create, as: --create}]
    examples:
      - {name: takes no option, args: {branch: --discard-changes}, expect: {code: INVALID_ARGUMENT}}

  - name: git_add
    description: Stage new, changed or deleted files, or folders.
    executable: bundled:git-add  # It asks if there is no sandbox, or for a dotenv file or a filter.
    needs: [git]
    sandbox: inherit
    readOnly: false
    destructive: false
    openWorld: false
    lock: git
    parameters:
      paths: {type: array, items: path, required: true, minItems: 1}
    args: [{arg: paths}]
    examples:
      - {name: stays in the project, args: {paths: [..]}, expect: {code: INVALID_ARGUMENT}}

  - name: git_unstage
    description: Unstage files. Their content stays as it is.
    executable: bundled:git-unstage
    needs: [git]
    sandbox: inherit
    readOnly: false
    destructive: false
    openWorld: false
    lock: git
    parameters:
      paths: {type: array, items: path, required: true, minItems: 1}
    args: [{arg: paths}]
    examples:
      - {name: stays in the project, args: {paths: [..]}, expect: {code: INVALID_ARGUMENT}}

  - name: git_commit
    description: Commit the staged changes, with the repository's hooks and signing.
    executable: bundled:git-commit  # The approved commit is signed outside the sandbox.
    needs: [git]
    sandbox: inherit  # Hooks are the project's own code.
    approval: always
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
