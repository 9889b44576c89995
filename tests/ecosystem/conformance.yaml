# The tools that the official conformance suite calls by name, as ordinary definitions.
x-approved: &approved {description: Run once a person approves., executable: echo, args: [approved], approval: always}

tools:
  - {name: test_simple_text, description: Print a line., executable: echo, args: [A line of text.]}
  - {name: test_logging_tool, description: Write to stderr., mode: bash, command: echo working >&2}
  - {name: test_error_handling, description: Fail., mode: bash, command: echo broken >&2; exit 3}

  - {name: failing_job, description: Fail as a job., mode: bash, command: sleep 1; exit 3, background: always}

  - name: greet
    description: Greet someone.
    executable: printf
    parameters: {name: {type: string, required: true}}
    args: ["Hello, %s!", {arg: name}]

  - name: slow_compute
    description: Sleep, as a job if that takes long.
    executable: sleep
    parameters: {seconds: {type: number, required: true}, label: {type: string}}
    args: [{arg: seconds}, {arg: label, env: LABEL}]
    detachAfterMs: 200

  - name: test_image_content
    description: Give a GIF of one pixel.
    executable: printf
    args: ['GIF89a\1\0\1\0\200\0\0\0\0\0\377\377\377,\0\0\0\0\1\0\1\0\0\2\2D\1\0;']
    output: {parse: binary, mimeType: image/gif}

  - name: test_audio_content
    description: Give a WAV file of two silent samples.
    executable: printf
    args: ['RIFF&\0\0\0WAVEfmt \20\0\0\0\1\0\1\0@\37\0\0@\37\0\0\1\0\10\0data\2\0\0\0\200\200']
    output: {parse: binary, mimeType: audio/wav}

  - name: test_embedded_resource
    description: Give a table as a file.
    executable: printf
    args: ['name,size\nREADME,12\n']
    output: {parse: binary, mimeType: text/csv}

  - name: test_tool_with_progress
    description: Print for long enough to be reported on three times, at two reports a second.
    mode: bash
    command: for step in {1..12}; do echo "step $step"; sleep 0.25; done

  - name: test_trigger_tool_change
    description: Add a tool to this file.
    mode: bash
    command: |
      echo "  - {name: added_$$, description: A new tool., executable: echo}" >>"$DEFINITIONS"

  - <<: *approved
    name: test_elicitation
    parameters: {message: {type: string, required: true}}
    args: [{arg: message}]
  - {<<: *approved, name: test_streaming_elicitation}
  - {<<: *approved, name: test_input_required_result_elicitation}
  - {<<: *approved, name: test_input_required_result_request_state}
  - {<<: *approved, name: test_input_required_result_tampered_state}
  - {<<: *approved, name: test_input_required_result_capabilities}
