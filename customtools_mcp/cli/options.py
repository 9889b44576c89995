"""Options that several commands share."""

from pathlib import Path

import click

config = click.option(
    "--config",
    "-c",
    "config",
    multiple=True,
    type=click.Path(path_type=Path),
    help="A definitions file or a folder of them; repeatable. Default: $CUSTOMTOOLS_CONFIG, else your own tools.yaml.",
)
workspace = click.option(
    "--workspace",
    type=click.Path(exists=True, file_okay=False, resolve_path=True, path_type=Path),
    help="The folder that tools work in. Default: the current one.",
)
as_json = click.option("--json", "as_json", is_flag=True, help="Print JSON.")
