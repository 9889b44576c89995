import json
import os
import subprocess
import sys

import pytest

from customtools_mcp import __version__
from customtools_mcp.clients.launcher import lasting_command, lasting_search_path
from customtools_mcp.failures import Refusal
from customtools_mcp.state.host import Host


@pytest.fixture
def cached(tmp_path, monkeypatch):
    """An environment laid out as uvx does it. Gives the path of its record of where the package came from."""
    environment = tmp_path / "cache" / "archive-v0" / "abc"
    metadata = environment / "customtools_mcp-0.1.0.dist-info"
    metadata.mkdir(parents=True)
    (metadata / "METADATA").write_text("Name: customtools-mcp\nVersion: 0.1.0\n")
    (tmp_path / "cache" / "CACHEDIR.TAG").touch()
    monkeypatch.syspath_prepend(environment)
    monkeypatch.setattr(sys, "prefix", str(environment))
    monkeypatch.setenv("UV", str(tmp_path / "uv"))
    return metadata / "direct_url.json"


@pytest.mark.parametrize("shared", [False, True])
def test_the_command_imports_nothing_from_the_folder_it_starts_in(tmp_path, shared):
    for module in ("customtools_mcp", "click"):
        (tmp_path / f"{module}.py").write_text("raise SystemExit('the wrong module')")
    started = subprocess.run(
        [*lasting_command(Host.current(), shared=shared), "--version"], cwd=tmp_path, capture_output=True, text=True
    )
    assert started.stdout == f"customtools-mcp, version {__version__}\n"


def test_an_environment_that_is_only_kept_out_of_backups_lasts(tmp_path, monkeypatch):
    (tmp_path / "CACHEDIR.TAG").touch()
    monkeypatch.setattr(sys, "prefix", str(tmp_path))
    assert lasting_command(Host.current())[0] == sys.executable


@pytest.mark.parametrize(
    ("origin", "url"),
    [
        ({"url": "file:///src/tools", "dir_info": {}}, "file:///src/tools"),
        ({"url": "https://example.com/t.whl", "archive_info": {}}, "https://example.com/t.whl"),
        (
            {"url": "https://example.com/t", "vcs_info": {"vcs": "git", "commit_id": "f00"}, "subdirectory": "py"},
            "git+https://example.com/t@f00#subdirectory=py",
        ),
    ],
)
def test_from_a_cache_the_command_fetches_the_same_source(cached, tmp_path, origin, url):
    cached.write_text(json.dumps(origin))
    uv = str(tmp_path / "uv")
    assert lasting_command(Host.current()) == [
        uv,
        "tool",
        "run",
        "--from",
        f"customtools-mcp @ {url}",
        "customtools-mcp",
    ]


def test_from_a_cache_the_bare_name_is_never_used(cached):
    with pytest.raises(Refusal, match=r"nothing records where it came from; install it with `uv tool install`"):
        lasting_command(Host.current())


def test_from_a_cache_uv_is_needed(cached, tmp_path, monkeypatch):
    cached.write_text('{"url": "file:///src/tools"}')
    monkeypatch.delenv("UV")
    monkeypatch.setenv("PATH", str(tmp_path))
    with pytest.raises(Refusal, match="uv is not installed"):
        lasting_command(Host.current())


def test_the_search_path_loses_cached_and_relative_folders(cached, tmp_path, monkeypatch):
    lasting = [str(tmp_path / "bin"), str(tmp_path / ".venv" / "bin")]
    monkeypatch.setenv("PATH", os.pathsep.join([os.path.join(sys.prefix, "bin"), ".", "", *lasting]))
    assert lasting_search_path(Host.current()) == os.pathsep.join(lasting)
