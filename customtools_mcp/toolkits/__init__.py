"""The bundled toolkits. Each is an ordinary definitions file, whose first line is a comment that sums it up."""

from pathlib import Path


def toolkit_files() -> dict[str, Path]:
    return {file.stem: file for file in sorted(Path(__file__).parent.glob("*.yaml"))}


def summary_of(file: Path) -> str:
    return file.read_text("utf-8").partition("\n")[0].removeprefix("# ")
