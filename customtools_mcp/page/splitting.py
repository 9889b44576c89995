"""What the page's Split button would make of a command line."""

from customtools_mcp.definitions.command_lines import read_command_line
from customtools_mcp.failures import Refusal


def split(line: str) -> dict[str, object]:
    """A line that can't be read is an answer too, which the page shows at the field."""
    try:
        return read_command_line(line)._asdict()
    except Refusal as error:
        return {"problem": str(error)}
