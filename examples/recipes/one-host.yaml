# One program, one token and one host. The token comes from a command, and can go nowhere else.
name: list_issues
description: List a GitHub repository's open issues.
executable: curl
needs: [curl, gh]
sandbox: read-only
network: [api.github.com]
credentials: [{env: GH_TOKEN, command: [gh, auth, token]}]
parameters:
  repository: {type: string, required: true, pattern: '\w[\w-]*/\w[\w.-]*', patternHint: owner/name}
args:
  - --disable
  - --no-progress-meter
  - --fail-with-body
  - --location
  - {option: -H, prefix: "@", file: ["Authorization: Bearer ", {credential: GH_TOKEN}]}
  - {concat: ["https://api.github.com/repos/", {arg: repository}, /issues]}
output: {parse: json}
