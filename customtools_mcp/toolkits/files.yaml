# Read, write and edit the project's files, for clients that can't
tools:
  - name: read_file
    description: Read a text file, as line number, tab, text.
    executable: bundled:files
    sandbox: inherit  # Or a shell's job could put a link in a checked path's place.
    readOnly: true
    openWorld: false
    concurrency: parallel
    parameters:
      path: {type: path, required: true, kind: file, mustExist: true}
      start_line: {type: integer, default: 1, min: 1}
      end_line: {type: integer, min: 1}
    args: [read, {arg: path}, {arg: start_line}, {arg: end_line}]
    examples:
      - {name: stays in the project, args: {path: ../elsewhere}, expect: {code: INVALID_ARGUMENT}}

  - name: list_directory
    description: List a folder's entries, with each file's size in bytes.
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
    description: Create a text file and its folders, or overwrite one.
    executable: bundled:files
    sandbox: inherit
    readOnly: false
    idempotent: true
    openWorld: false
    lock: files
    parameters:
      path: {type: path, required: true, kind: file}
      content: {type: string, required: true}
    args: [write, {arg: path}, {arg: content, stdin: raw}]
    examples:
      - {name: stays in the project, args: {path: ../elsewhere, content: x}, expect: {code: INVALID_ARGUMENT}}

  - name: replace_text
    description: Edit a file by replacing exact text, which must occur once unless replace_all is set.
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
    args: [replace, {stdin: json}]
    examples:
      - {name: stays in the project, args: {path: ../elsewhere, old_text: a, new_text: b}, expect: {code: INVALID_ARGUMENT}}
