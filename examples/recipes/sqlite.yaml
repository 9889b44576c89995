# A read-only SQLite query. -safe keeps SQL from reading or writing other files.
name: query_database
description: Run a read-only SQL query on a SQLite database. Rows come back as CSV.
executable: sqlite3
needs: [sqlite3]
readOnly: true
concurrency: parallel
parameters:
  database: {type: path, required: true, kind: file, mustExist: true}
  sql: {type: string, required: true, notPattern: '^\s*\.', patternHint: 'SQL only, no dot-commands'}
args: [-readonly, -safe, -bail, -csv, -header, {arg: database}, {arg: sql}]
