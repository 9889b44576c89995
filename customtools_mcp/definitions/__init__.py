"""From the bytes of a definitions file to validated tools, and back again for edits."""
