"""The Windows sandbox, made with a write-restricted token."""
