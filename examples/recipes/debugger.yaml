# A debugger session. At its prompt the model can run any code, so it is confined.
name: debug_script
description: Start pdb on a Python script. Type commands such as `break 3`, `continue`, `p total` and `quit`.
executable: python3
needs: [python3]
interactive: true
sandbox: workspace-write
network: false
parameters:
  script: {type: path, required: true, kind: file, mustExist: true}
args: [-m, pdb, {arg: script}]
readyWhen: '\(Pdb\)'
concurrency: parallel
