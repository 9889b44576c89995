"""Changing a definitions file: operations make a draft of its tree, and the difference is spliced into its text."""
