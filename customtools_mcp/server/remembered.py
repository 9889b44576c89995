"""Keeping a listing for the next launch, which can then answer without parsing anything."""

import os

from customtools_mcp.definitions.sources import Contents
from customtools_mcp.server.listing import Listing
from customtools_mcp.server.missing_programs import Stamps, still_hold
from customtools_mcp.server.serve_options import Options
from customtools_mcp.state import listings


def recall_listing(contents: Contents, options: Options) -> Listing | None:
    for key in _keys(contents, options):
        match listings.recall(key, options.host.folders):
            case [list(tools), (str() | None) as instructions, dict(stamps)] if still_hold(stamps):
                return Listing(tools, instructions)
    return None


def remember_listing(listing: Listing, stamps: Stamps, contents: Contents, options: Options) -> None:
    anywhere, only_here = _keys(contents, options)
    listings.remember(only_here if stamps else anywhere, [*listing, stamps], options.host.folders)


def _keys(contents: Contents, options: Options) -> tuple[str, str]:
    """One for a list that the files alone decide, and one for a list that depends on other files too."""
    ingredients = []
    for file, content in contents.items():
        ingredients += [os.fsencode(file), content if isinstance(content, bytes) else b""]
        ingredients.append(os.fsencode(os.path.realpath(file)))  # The files that it uses lie beside that.
    key = listings.key_of(ingredients)
    environ = options.host.environ
    surroundings = repr([options.workspace, environ.get("PATH"), environ.get("PATHEXT")])
    return key, listings.narrowed(key, surroundings)
