# Read, edit, move and delete the project's files, for clients that can't
tools:
  - name: read_file
    description: Read a file as numbered lines.
    executable: bundled:files
    sandbox: inherit  # So that a read-only sandbox, and what it hides, hold here too.
    readOnly: true
    openWorld: false
    concurrency: parallel
    parameters:
      path: {type: path, required: true, kind: file, mustExist: true}
      start_line: {type: integer, default: 1, min: 1}
      end_line: {type: integer, min: 1}
      start_column: {type: integer}
      encoding: {type: string}
    args:
      - read
      - {arg: path}
      - {arg: start_line}
      - {arg: end_line}
      - {arg: start_column, prefix: --start_column=}
      - {arg: encoding, prefix: --encoding=}
    examples:
      - {name: stays in the project, args: {path: ../elsewhere}, expect: {code: INVALID_ARGUMENT}}

  - name: list_directory
    description: List a folder, with sizes in bytes.
    executable: bundled:files
    sandbox: inherit
    readOnly: true
    openWorld: false
    concurrency: parallel
    parameters:
      path: {type: path, default: ., kind: directory, mustExist: true}
    args: [list, {arg: path}]
    examples:
      - {name: lists the project, expect: {matches: '\S'}}

  - name: write_file
    description: Create a file, or overwrite one you have read.
    executable: bundled:files
    sandbox: inherit
    readOnly: false
    idempotent: true
    openWorld: false
    lock: files
    parameters:
      path: {type: path, required: true, kind: file}
      content: {type: string, required: true}
      encoding: {type: string}
    args: [write, {arg: path}, {arg: encoding, prefix: --encoding=}, {arg: content, stdin: raw}]
    examples:
      - {name: stays in the project, args: {path: ../elsewhere, content: x}, expect: {code: INVALID_ARGUMENT}}

  - name: replace_text
    description: Edit a file by replacing unique text.
    executable: bundled:files
    sandbox: inherit
    readOnly: false
    openWorld: false
    lock: files
    parameters:
      path: {type: path, required: true, kind: file, mustExist: true}
      old_text: {type: string, required: true, minLength: 1}
      new_text: {type: string, required: true}
      replace_all: {type: boolean}
      encoding: {type: string}
    args: [replace, {stdin: json}]
    examples:
      - {name: stays in the project, args: {path: ../elsewhere, old_text: a, new_text: b}, expect: {code: INVALID_ARGUMENT}}

  - name: move_file
    description: Move a file, overwriting nothing.
    executable: bundled:files
    sandbox: inherit
    readOnly: false
    openWorld: false
    lock: files
    parameters:
      path: {type: path, required: true, kind: file, mustExist: true}
      to: {type: path, required: true, kind: file}
    args: [move, {arg: path}, {arg: to}]
    examples:
      - {name: stays in the project, args: {path: ../elsewhere, to: here}, expect: {code: INVALID_ARGUMENT}}

  - name: delete_file
    description: Delete a file.
    executable: bundled:files
    sandbox: inherit
    readOnly: false
    openWorld: false
    lock: files
    parameters:
      path: {type: path, required: true, kind: file}
    args: [delete, {arg: path}]
    examples:
      - {name: stays in the project, args: {path: ../elsewhere}, expect: {code: INVALID_ARGUMENT}}
