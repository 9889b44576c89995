"""The small programs behind some toolkit tools. Each is a child process, and imports only the standard library."""
