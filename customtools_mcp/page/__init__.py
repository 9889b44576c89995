"""The settings page. It edits definitions files, and has no way to run a tool."""
