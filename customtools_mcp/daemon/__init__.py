"""One process for all of a workspace's agents, and the small front through which each reaches it.

    the daemon greets      {identity, workspace, pid, version, startedAt, clients, jobs}
    a front answers        {options, environ, cwd, umask}, and hands over its stdin, stdout and stderr
    the daemon serves MCP on those, until their end or the front's
    the daemon takes leave {status, message}, or declines at once with {declined, message}

`daemon stop` answers the greeting with {stop: true} instead. That, the greeting and the framing are what daemons of
different versions have in common, so nothing may be taken from them.

A front lives as long as its client, and is all that a launch waits for. So `front`, `address`, `frames` and
`socket_link` import next to nothing.
"""
