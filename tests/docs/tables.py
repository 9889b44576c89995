"""The manual's key tables, which come from the models. Run this module to rewrite them."""

import re
from pathlib import Path

from customtools_mcp.definitions.reference import key_table

PAGE = Path(__file__).parents[2] / "docs" / "definitions.md"


def with_current_tables(text):
    return re.sub(
        r"<!-- keys: (\w+) -->\n(?:\n?\|.*\n)*",
        lambda mark: f"<!-- keys: {mark[1]} -->\n\n{key_table(mark[1])}\n",
        text,
    )


if __name__ == "__main__":
    PAGE.write_bytes(with_current_tables(PAGE.read_text("utf-8")).encode())
