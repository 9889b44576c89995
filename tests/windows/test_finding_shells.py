"""Which bash, PowerShell and cmd.exe are chosen. Empty files stand for the programs."""

import pytest

from customtools_mcp.failures import Code, Failure
from customtools_mcp.plans.modes.bash import find_bash
from customtools_mcp.plans.modes.cmd import find_cmd
from customtools_mcp.plans.modes.powershell import find_powershell
from customtools_mcp.policy.programs import on_path

pytestmark = pytest.mark.windows


@pytest.fixture
def install(tmp_path):
    def install(name):
        (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
        (tmp_path / name).touch()
        return tmp_path / name

    return install


@pytest.fixture
def impostors(install):
    """A PATH with the WSL launcher and the Store's alias on it."""
    return f"{install('Windows/System32/bash.exe').parent}\\;{install('Microsoft/WindowsApps/bash.exe').parent}"


@pytest.mark.parametrize("git", ["cmd/git.exe", "bin/git.exe", "mingw64/bin/git.exe"])
def test_bash_is_found_beside_git(install, impostors, git):
    bash = install("Git/bin/bash.exe")
    install("Git/usr/bin/bash.exe")
    assert find_bash({"PATH": f"{impostors};{install(f'Git/{git}').parent}"}) == str(bash)


@pytest.mark.parametrize(
    ("variable", "place"),
    [
        ("PROGRAMFILES", "Git/bin"),
        ("PROGRAMW6432", "Git/bin"),
        ("PROGRAMFILES(X86)", "Git/bin"),
        ("USERPROFILE", "scoop/apps/git/current/bin"),
        ("USERPROFILE", "scoop/apps/msys2/current/usr/bin"),
        ("LOCALAPPDATA", "Programs/Git/bin"),
        ("MSYS2_ROOT", "usr/bin"),
    ],
)
def test_bash_is_found_where_installers_put_it(tmp_path, install, impostors, variable, place):
    bash = install(f"root/{place}/bash.exe")
    assert find_bash({"PATH": impostors, variable: str(tmp_path / "root")}) == str(bash)


def test_a_real_bash_on_path_comes_first(tmp_path, install, impostors):
    install("Git/bin/bash.exe")
    bash = install("cygwin/bin/bash.exe")
    assert find_bash({"PATH": f"{impostors};{bash.parent}", "PROGRAMFILES": str(tmp_path)}) == str(bash)


def test_the_wsl_launcher_is_never_chosen(impostors):
    try:
        outcome = find_bash({"PATH": impostors})
    except Failure as failure:
        outcome = failure.code
    assert outcome in (Code.EXECUTABLE_NOT_FOUND, r"C:\msys64\usr\bin\bash.exe")


def test_a_drive_on_path_does_not_mean_the_current_directory(tmp_path, install, monkeypatch):
    monkeypatch.chdir(install("project/bash.exe").parent)
    bash = install("Git/bin/bash.exe")
    assert find_bash({"PATH": f".;;{tmp_path.anchor}", "PROGRAMFILES": str(tmp_path)}) == str(bash)


def test_pwsh_is_preferred_and_windows_powershell_is_the_fallback(tmp_path, install):
    old = install("Windows/System32/WindowsPowerShell/v1.0/powershell.exe")
    env = {"PATH": "", "SYSTEMROOT": str(tmp_path / "Windows")}
    assert find_powershell(env) == str(old)
    new = install("PowerShell/7/pwsh.exe")
    assert find_powershell({**env, "PATH": f"{old.parent};{new.parent}"}) == str(new)


def test_cmd_comes_from_comspec_then_the_system_folder_then_path(tmp_path, install):
    named, system, last = map(install, ["named/cmd.exe", "Windows/System32/cmd.exe", "bin/cmd.exe"])
    env = {"COMSPEC": named.as_posix(), "SYSTEMROOT": str(tmp_path / "Windows"), "PATH": str(last.parent)}
    assert find_cmd(env) == str(named)
    assert find_cmd({**env, "COMSPEC": "cmd.exe"}) == str(system)
    assert find_cmd({"PATH": env["PATH"]}) == str(last)


def test_pathext_orders_the_endings_but_adds_none_that_need_a_shell(install):
    program, shim, _ = map(install, ["a b/tool.exe", "a b/tool.cmd", "a b/tool.js"])
    path = f'"{program.parent}"'
    assert on_path("tool", {"PATH": path}) == str(program)
    assert on_path("tool", {"PATH": path, "PATHEXT": ".JS;.CMD;.EXE"}) == str(shim)
