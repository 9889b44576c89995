"""The command's entry point. A shared server's front goes first, because it can't afford the command line's imports."""

import sys


def main() -> None:
    command, options = sys.argv[1:2], sys.argv[2:]
    wants_help = "-h" in options or "--help" in options
    if command == ["serve"] and "--shared" in options and not wants_help:
        from customtools_mcp.daemon.front import attach

        attach(options)  # Returns only if this process has to serve alone.

    from customtools_mcp import cli

    cli.main()


if __name__ == "__main__":
    main()
