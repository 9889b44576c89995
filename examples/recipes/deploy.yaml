# A deploy that asks only for production. The question shows the commit, and a yes holds for that commit alone.
name: deploy
description: Deploy the current commit by pushing it to an environment's remote.
executable: git
needs: [git]
parameters:
  environment: {type: string, enum: [staging, production], default: staging}
args: [push, {arg: environment}, "HEAD:refs/heads/main"]
approval: {when: {environment: production}}
approvalPreview: [git, log, --max-count=1, --format=%H %s]
