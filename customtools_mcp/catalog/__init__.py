"""The tools in service, and how they follow the files."""
