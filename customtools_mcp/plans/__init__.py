"""From a definition and a call's arguments to a frozen Plan. Nothing here starts a process."""
