"""Which program stands behind a toolkit's tool, and with which arguments."""
