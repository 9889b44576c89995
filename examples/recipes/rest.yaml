# A REST call. The token goes through a private file, so it is in no process's argv.
name: create_ticket
description: File a ticket in the tracker.
executable: curl
needs: [curl]
openWorld: true
parameters:
  ticket:
    type: object
    required: true
    schema:
      properties:
        title: {type: string}
        labels: {type: array, items: {type: string}}
      required: [title]
args:
  - --disable
  - --no-progress-meter
  - --fail-with-body
  - {option: -H, prefix: "@", file: ["Authorization: Bearer ", {credential: TRACKER_TOKEN}]}
  - --json
  - "@-"
  - {arg: ticket, stdin: raw}
  - https://tracker.example/tickets
output: {parse: json}
