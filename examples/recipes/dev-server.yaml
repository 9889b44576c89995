# A dev server. The call returns once it listens, or with its error if it ends first.
name: serve_site
description: Serve a folder of static files on 127.0.0.1.
executable: python3
needs: [python3]
cwd: {arg: folder}
parameters:
  folder: {type: path, required: true}
  port: {type: integer, default: 8000, min: 1024, max: 65535}
args: [-I, -u, -m, http.server, --bind, 127.0.0.1, {arg: port}]
readyWhen: Serving HTTP on
concurrency: parallel
