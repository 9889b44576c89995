import os
import sys
import sysconfig

import pytest

from customtools_mcp.failures import Failure
from tests.support.project import tool

PROBE = tool(executable=sys.executable)


@pytest.mark.parametrize(
    ("name", "value", "is_inherited"),
    [
        *((name, "x", False) for name in ("GITHUB_TOKEN", "PGPASSWORD", "MYSQL_PWD", "OPENAI_APIKEY", "GITHUB_PAT")),
        *((name, "x", False) for name in ("AWS_SECRET_ACCESS_KEY", "STRIPE_KEY", "CUSTOMTOOLS_TOKEN", "FORCE_COLOR")),
        ("DATABASE_URL", "postgres://me:pw@localhost/db", False),
        ("DATABASE_URL", "postgres://me@localhost/db", True),
        *((name, "http://me:pw@localhost:3128", True) for name in ("HTTP_PROXY", "ALL_PROXY", "NPM_CONFIG_PROXY")),
        ("GOPROXY", "https://me:pw@localhost", False),
        *((name, "x", True) for name in ("PWD", "OLDPWD", "SSH_AUTH_SOCK", "GIT_CONFIG_KEY_0", "GIT_AUTHOR_NAME")),
        *((name, "x", True) for name in ("TOKENIZERS_PARALLELISM", "XAUTHORITY", "KEYBOARD", "MANPATH")),
        *((name, "x", True) for name in ("SECRETARY", "PASSWORDLESS_LOGIN", "GIT_ASKPASS_X", "MONKEY_PATCH")),
        *((name, "x", False) for name in ("SSHPASS", "SECRETKEY", "TOKEN2", "PGPASSWORD_PROD", "NPM_CONFIG__AUTH")),
    ],
)
def test_what_looks_secret_is_withheld(planned, monkeypatch, name, value, is_inherited):
    monkeypatch.setenv(name, value)
    assert (name in planned(PROBE)().env) == is_inherited


def test_pass_env_releases_a_secret_and_any_tools_credential_is_withheld(planned, monkeypatch):
    for name in ("A_TOKEN", "B_TOKEN", "C_TOKEN", "PLAIN"):
        monkeypatch.setenv(name, "x")
    plan = planned(
        PROBE | {"passEnv": ["A_TOKEN"], "credentials": [{"env": "E", "ref": "PLAIN"}]}, passEnv=["B_TOKEN"]
    )()
    assert {"A_TOKEN", "B_TOKEN", "C_TOKEN", "PLAIN"} & set(plan.withheld) == {"C_TOKEN", "PLAIN"}
    assert (plan.env["A_TOKEN"], plan.env["B_TOKEN"]) == ("x", "x")


def test_later_layers_win(planned, monkeypatch):
    monkeypatch.setenv("GIT_PAGER", "less")
    keys = {
        "env": {"B": "tool", "C": "tool"},
        "parameters": {"p": {"type": "string"}},
        "args": [{"arg": "p", "env": "C"}],
    }
    env = planned(PROBE | keys, env={"NO_COLOR": "file", "B": "file"})(p="piece").env
    assert [env[name] for name in ("GIT_PAGER", "NO_COLOR", "B", "C")] == ["cat", "file", "tool", "piece"]


@pytest.mark.skipif(sys.prefix == sys.base_prefix, reason="needs a virtual environment")
def test_what_a_launcher_added_is_undone_but_an_activated_environment_stays(planned, monkeypatch):
    path = [sysconfig.get_path("scripts"), os.path.abspath("/usr/bin")]
    monkeypatch.setenv("PATH", os.pathsep.join(path))
    monkeypatch.setenv("VIRTUAL_ENV", sys.prefix)
    monkeypatch.delenv("VIRTUAL_ENV_PROMPT", raising=False)
    env = planned(PROBE)().env
    assert (env["PATH"], env.get("VIRTUAL_ENV")) == (path[1], None)
    monkeypatch.setenv("VIRTUAL_ENV_PROMPT", "mine")
    assert planned(PROBE)().env["PATH"] == os.pathsep.join(path)


@pytest.mark.windows
def test_what_a_client_stripped_from_windows_is_put_back(planned, monkeypatch):
    stripped = {name: os.environ[name] for name in ("COMSPEC", "WINDIR", "SYSTEMROOT")}
    for name in (*stripped, "TMP", "PROGRAMDATA"):
        monkeypatch.delenv(name)
    monkeypatch.setenv("PATHEXT", ".CPL")
    monkeypatch.setenv("TEMP", "kept")
    env = planned(PROBE)().env
    assert {name: env[name].lower() for name in stripped} == {name: value.lower() for name, value in stripped.items()}
    assert (os.path.isabs(env["TMP"]), ".EXE" in env["PATHEXT"].upper(), env["TEMP"]) == (True, True, "kept")
    assert os.path.isdir(env["PROGRAMDATA"])


@pytest.mark.real_windows
def test_program_data_is_put_back_as_it_was(planned, monkeypatch):
    folder = os.environ["PROGRAMDATA"]
    monkeypatch.delenv("PROGRAMDATA")
    assert planned(PROBE)().env["PROGRAMDATA"] == folder


def install(file):
    file.parent.mkdir(exist_ok=True)
    file.write_text("#!/bin/sh\n")
    file.chmod(0o755)
    return str(file)


@pytest.mark.posix
def test_a_bare_name_is_never_found_in_the_working_directory(planned, project, monkeypatch):
    install(project.workspace / "planted")
    monkeypatch.chdir(project.workspace)
    monkeypatch.setenv("PATH", ".::/usr/bin")
    with pytest.raises(Failure, match=r"EXECUTABLE_NOT_FOUND.*Looked in: /usr/bin\n"):
        planned(tool(executable="planted"))()


@pytest.mark.posix
def test_a_relative_program_is_beside_the_file_and_a_path_folder_in_the_workspace(planned, project):
    java = install(project.config.parent / "bin" / "java")
    assert planned(tool(executable="bin/java", encodingDefaults=False))().invocation.argv == (java,)
    java = install(project.workspace / "bin" / "java")
    assert planned(tool(executable="java", args=["-jar"]), path=["bin"])().invocation.argv == (
        java,
        "-Dfile.encoding=UTF-8",
        "-jar",
    )
    own_choice = tool(executable="java", args=["-Dfile.encoding=GBK"])
    assert planned(own_choice, path=["bin"])().invocation.argv == (java, "-Dfile.encoding=GBK")


@pytest.mark.posix
def test_windows_powershell_is_told_that_its_script_is_a_file(planned, project):
    shell, script = (install(project.config.parent / name) for name in ("powershell.exe", "run.ps1"))
    plan = planned(tool(mode="script", interpreter="./powershell.exe", script="run.ps1", args=["a; b"]))()
    argv = plan.invocation.argv
    assert (argv[0], *argv[-3:]) == (shell, "-File", script, "a; b")
    assert {"-NoProfile", "-NonInteractive"} <= set(argv)
