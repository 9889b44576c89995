approvalVia: terminal
history: false
credentialsFile: secrets.env
passEnv: [A_TOKEN]
shells:
  bash: {approval: always, network: false, hide: [notes]}
use:
  git: {only: [git_log, git_status], tools: {git_log: {approval: always, timeoutMs: 5000}}}
tools:
  - name: show
    description: Show a file.
    executable: cat
    sandbox: read-only
    parameters: {file: {type: path, roots: docs, description: The file}}
    args: [{arg: file}]
  - name: probe
    description: Say a word.
    executable: echo
    args: [one]
