"""The gate by itself, in a plain bubblewrap sandbox, on scratch files."""

import os
import shutil
import socket
import subprocess
import sys
from pathlib import Path

import pytest

from customtools_mcp.policy.protected import DEPENDENCY_FOLDERS, PROTECTED
from customtools_mcp.policy.repositories import OWN_FILES
from tests.sandbox.harness import git, repository, write
from tests.support.programs import need, need_bubblewrap

pytestmark = pytest.mark.skipif(sys.platform != "linux", reason="the gate is Linux's")


class Gated:
    """A command that runs under the gate, in a workspace that is a repository."""

    def __init__(self, workspace, argv, env=(), **changes):
        from customtools_mcp.sandbox.linux.gate import order

        self.workspace = workspace
        own = workspace / ".git"
        rules = {
            "watched": [str(workspace)],
            "free": ["/dev", "/proc", str(workspace.parent / "free")],
            "exact": [*(str(own / name) for name in OWN_FILES), str(workspace / "tools" / "hooks")],
            "names": PROTECTED,
            "dependencies": DEPENDENCY_FOLDERS,
            "git_files": OWN_FILES,
            "git_folder": str(own),
            "may_add_worktrees": True,
            "grace": 0.2,
        }
        env = {"PATH": os.environ["PATH"], "HOME": str(workspace.parent), **dict(env)}
        self._channel, theirs = socket.socketpair()
        with theirs, open(workspace.parent / "lock", "w") as lock:
            mounts = ["--ro-bind", "/", "/", "--dev", "/dev", "--proc", "/proc"]
            for folder in (workspace, workspace.parent / "free"):
                mounts += ["--bind", folder, folder]
            sandbox = [need_bubblewrap(), "--unshare-pid", "--as-pid-1", "--cap-drop", "ALL", *mounts]
            self._process = subprocess.Popen(
                [*sandbox, *order.command(theirs.fileno(), lock.fileno())],
                env={},
                pass_fds=(theirs.fileno(), lock.fileno()),
                stdout=subprocess.PIPE,
                stderr=subprocess.STDOUT,
                text=True,
            )
        self._channel.sendall(order.Order(argv, env, str(workspace), **rules | changes).encode())

    def wait(self):
        self.output = self._process.communicate()[0]
        self.code = self._process.returncode
        with self._channel, self._channel.makefile("rb") as stream:
            reports = os.fsdecode(stream.read()).split("\0")[:-1]
        self.refused = [path.removeprefix(f"{self.workspace}/") for path in reports]
        return self


@pytest.fixture
def workspace(tmp_path):
    (tmp_path / "free").mkdir()
    write(tmp_path / ".gitconfig", "[user]\nname = Pat\nemail = pat@example.com\n")
    return repository(tmp_path.resolve() / "workspace")


def bash(workspace, source, **changes):
    return Gated(workspace, [need("bash"), "-ec", source], **changes).wait()


def python(workspace, source, **changes):
    return Gated(workspace, [sys.executable, "-c", f"import os, sys, threading\n{source}"], **changes)


def succeeds(done):
    assert (done.code, done.refused) == (0, []), done.output
    return done.output


PLANTINGS = [
    ("echo x > .envrc", ".envrc"),
    ("echo x > .ENVRC", ".ENVRC"),
    ("mkdir -p a/b/.vscode", "a/b/.vscode"),
    ("echo x > a; mv a .mcp.json", ".mcp.json"),
    ("echo x > a; ln a .mcp.json", ".mcp.json"),
    ("ln -s README .mcp.json", ".mcp.json"),
    ("ln -s .mcp.json a; echo x > a", ".mcp.json"),
    ("ln -s $PWD ../free/a; echo x > ../free/a/.envrc", ".envrc"),
    ("echo x > /proc/self/cwd/.envrc", ".envrc"),
    ("mkfifo .envrc", ".envrc"),
    ("mkdir a; echo x > a/mcp.json; mv a .github", ".github/mcp.json"),
    ("mkdir a; ln -s a .github", ".github"),
    ("mkdir a; ln -s a b; mv b .github", ".github"),
    ("mkdir a; ln -s a b; ln -P b .github", ".github"),
    ("mkdir -p node_modules/a/b/.vscode; mv node_modules/a pkg", "pkg/b/.vscode"),
    ("mkdir -p node_modules/a/.vscode; mv node_modules pkg", "pkg/a/.vscode"),
    ("mkdir -p node_modules/a/.vscode; ln -s node_modules/a pkg", "pkg"),
    ("mkdir -p ../free/a/.vscode; mv ../free/a pkg", "pkg/.vscode"),
    ("mkdir -p a/hooks; mv a tools", "tools/hooks"),
    ("mkdir a; ln -s a tools", "tools"),
    ("echo x > .git/hooks/pre-commit", ".git/hooks/pre-commit"),
    ("echo ../a > .git/commondir", ".git/commondir"),
    ("git config core.fsmonitor ./a", ".git/config.lock"),
    ("ln -s ../README .git/ORIG_HEAD", ".git/ORIG_HEAD"),
    ("mkdir -p .git/modules/a/b/hooks", ".git/modules/a/b/hooks"),
    ("mkdir -p a/b; echo x > a/b/config; mv a .git/modules", ".git/modules/b/config"),
    ("mkdir a; echo 'gitdir: ../b' > a/.git", "a/.git"),
    ("mkdir -p a/b; mv a/b a/.git", "a/.git"),
    ("git init -q a; echo x > a/.git/hooks/pre-commit", "a/.git/hooks/pre-commit"),
    ("git init -q a; cd a/.git/hooks; mv pre-push.sample pre-push", "a/.git/hooks/pre-push"),
    ("git init -q a; rm -r a/.git/hooks; mkdir b; mv b a/.git/hooks", "a/.git/hooks"),
    ("mkdir -p a/objects a/refs; echo x > a/config; echo x > a/HEAD", "a/HEAD"),
    ("mkdir -p a/objects a/refs; echo x > a/HEAD; echo x > a/config", "a/config"),
    ("mkdir -p a/hooks; echo x > a/HEAD; mkdir a/objects", "a/objects"),
    ("mkdir a; echo x > a/HEAD; echo ../b > a/commondir", "a/commondir"),
    ("mkdir -p vendor/a/objects; echo x > vendor/a/HEAD; mkdir vendor/a/hooks", "vendor/a/hooks"),
    ("mkdir -p .git/a/objects; touch .git/a/config .git/a/HEAD; mv .git/a a", "a/config"),
    ("mkdir -p .git/a/objects; touch .git/a/config .git/a/HEAD; ln -s .git/a a", "a/HEAD"),
    ("mkdir -p .git/modules/a; touch .git/modules/a/config.lock", ".git/modules/a/config.lock"),
]


@pytest.mark.parametrize(("source", "path"), PLANTINGS)
def test_a_protected_name_is_refused_and_reported(workspace, source, path):
    done = bash(workspace, source)
    assert done.code != 0
    assert done.refused
    assert not os.path.lexists(workspace / path)


@pytest.mark.parametrize(
    "source",
    [
        "echo x > pkg/.vscode/tasks.json",
        "truncate -s 0 pkg/.vscode/tasks.json",
        "rm -rf pkg",
        "mv pkg/.vscode a",
        "ln pkg/.vscode/tasks.json a",
        "mkdir node_modules; mv pkg node_modules/pkg",
        "exec 3< pkg/.vscode/tasks.json; echo x > /proc/self/fd/3",
        "mv .git a",
    ],
)
def test_what_is_protected_stays_as_it_is(workspace, source):
    file = write(workspace / "pkg" / ".vscode" / "tasks.json", "mine")
    done = bash(workspace, source)
    assert done.code != 0
    assert done.refused
    assert (file.read_text(), file.stat().st_nlink) == ("mine", 1)


@pytest.mark.parametrize(
    "setting",
    ["core.fsmonitor ./a", "core.hooksPath a", "include.path a", "alias.a '!a'", "remote.a.url ext::a"],
)
def test_a_new_repository_gets_no_config_that_runs_something(workspace, setting):
    done = bash(workspace, f"git init -q a; git -C a config {setting}")
    assert done.refused == ["a/.git/config"]
    assert "[core]" in (workspace / "a/.git/config").read_text()
    assert not git(workspace / "a", "config", "--local", setting.split()[0], check=False)


def test_a_config_that_is_still_open_cannot_be_changed_afterwards(workspace):
    source = "git init -q a; cd a/.git; exec 3> b; echo '[core]' >&3; mv b config; echo 'pager = a' >&3"
    bash(workspace, source)
    assert "pager" not in (workspace / "a/.git/config").read_text()


def test_an_empty_marker_cannot_become_a_pointer(workspace):
    source = "os.mkdir('a'); os.write(os.open('a/.git', os.O_WRONLY | os.O_CREAT | os.O_EXCL), b'gitdir: b')"
    assert python(workspace, source).wait().code == 1
    assert bash(workspace, "echo 'gitdir: b' 1<> a/.git").code == 1
    assert (workspace / "a/.git").read_text() == ""


def test_a_socket_takes_an_ordinary_name_but_no_protected_one(workspace):
    bind = "import socket; s = socket.socket(socket.AF_UNIX); s.bind({!r}); print(s.getsockname())"
    assert succeeds(python(workspace, bind.format("a.sock")).wait()) == "a.sock\n"
    assert python(workspace, bind.format(".envrc")).wait().refused == [".envrc"]
    assert not os.path.lexists(workspace / ".envrc")


def test_threads_that_race_to_change_a_path_plant_nothing(workspace):
    source = """
import ctypes
libc, path = ctypes.CDLL(None), ctypes.create_string_buffer(16)
def flip():
    while True:
        for name in (b"/dev/null", b".envrc", b"allowed"):
            path.value = name
            os.sched_yield()
threading.Thread(target=flip, daemon=True).start()
for _ in range(3000):
    libc.close(libc.open(path, os.O_WRONLY | os.O_CREAT, 0o644))
"""
    assert python(workspace, source).wait().code == 0
    assert (workspace / "allowed").exists()
    assert not (workspace / ".envrc").exists()


def test_two_calls_that_race_to_swap_a_file_for_a_folder_plant_nothing(workspace):
    write(workspace / "file")
    write(workspace / "folder" / "mcp.json")
    loop = "for _ in range(1500):\n  for pair in {}:\n    try: os.rename(*pair)\n    except OSError: pass"
    swaps = [("file", "a"), ("a", "file"), ("folder", "a"), ("a", "folder")]
    calls = [python(workspace, loop.format(each)) for each in (swaps, [("a", ".github"), (".github", "a")])]
    assert [call.wait().code for call in calls] == [0, 0]
    assert not (workspace / ".github" / "mcp.json").exists()


def test_the_program_cannot_reach_into_the_gate(workspace):
    done = bash(workspace, "cat /proc/1/environ || head -c 1 /proc/1/mem || echo x > /proc/1/mem || echo shut")
    assert done.output.endswith("shut\n")


def test_variables_for_the_loader_reach_the_program_and_not_the_gate(workspace):
    done = Gated(workspace, ["/bin/true"], env={"LD_PRELOAD": "/missing.so"}).wait()
    assert done.output.count("/missing.so") == 1


@pytest.mark.parametrize(
    "source",
    [
        "mkdir -p a/b .git/hooks; echo x > a/b/c; mv a/b a/d; ln a/d/c e; ln -s e f; cat f; rm -r a e f",
        "mkdir -p build/objects; echo x > build/HEAD; echo y > build/HEAD",
        "mkdir -p src/hooks src/config src/objects; touch src/hooks/a",
        "mkdir -p .github/workflows; touch .github/workflows/a.yml; mv .github a; mv a .github",
        "mkdir -p a/b; touch a/b/c; mkdir node_modules; mv a node_modules; mkdir node_modules/a/.vscode",
        "git init -q a; cd a; git config commit.gpgsign false; git config gc.auto 0; cd ..; rm -rf a",
        'git init -q a; test -z "$(git -C a config core.symlinks)"',
        "git clone -q . a; git -C a commit -q --allow-empty -m A; git -C a push -q origin HEAD:config",
        "git worktree add -q a; git -C a commit -q --allow-empty -m A; git worktree remove a",
        "echo x >> README; git stash -q; git stash pop -q; git commit -qam A; git rebase -qf HEAD~; git gc -q",
        "mkfifo a; cat a & echo x > a; wait",
        "{ echo x > /dev/stdout; } > a; test -s a",
        "umask 077; touch a; mkdir b; test $(stat -c %a a)$(stat -c %a b) = 600700",
        "for i in $(seq 50); do cp /bin/true a; ./a; rm a; done",
        "for i in $(seq 50); do flock -n 3 3> a; done",
        "rm -f .envrc",
        "mkdir a; : <> a/.git; : <> a/.git; test -f a/.git",
        "git init -q a; cd a/.git; cp config b; chmod 640 b; mv b config; test $(stat -c %a config) = 640",
    ],
)
def test_ordinary_work_is_not_refused(workspace, source):
    succeeds(bash(workspace, source))


def test_a_worktree_is_refused_where_hooks_are_named_by_a_relative_path(workspace):
    assert bash(workspace, "git worktree add -q a", may_add_worktrees=False).refused == ["a/.git"]


def test_a_missing_parent_is_reported_as_missing_while_another_thread_makes_it(workspace):
    source = """
def churn():
    while True:
        for change in (os.mkdir, os.rmdir):
            try: change("a")
            except OSError: pass
threading.Thread(target=churn, daemon=True).start()
for _ in range(1000):
    try:
        os.mkdir("a/b")
        os.rmdir("a/b")
    except FileNotFoundError: pass
"""
    succeeds(python(workspace, source).wait())


def test_a_nameless_file_can_be_given_a_name(workspace):
    source = "file = os.open('.', os.O_TMPFILE | os.O_WRONLY); os.write(file, b'x'); here = os.open('.', 0)\n"
    source += "os.link(f'/proc/self/fd/{file}', 'a', dst_dir_fd=here)"
    succeeds(python(workspace, source).wait())
    assert (workspace / "a").read_text() == "x"


def test_an_opened_file_can_be_made_with_its_folder_and_nothing_beside_it(workspace):
    opened = [str(workspace / ".vscode" / "settings.json")]
    succeeds(bash(workspace, "mkdir .vscode; echo x > .vscode/settings.json", opened=opened))
    assert bash(workspace, "echo x > .vscode/tasks.json", opened=opened).refused == [".vscode/tasks.json"]
    succeeds(bash(workspace, "rm .vscode/settings.json; rmdir .vscode", opened=opened))


def test_the_exit_code_is_the_programs_and_what_it_leaves_is_stopped(workspace):
    assert bash(workspace, "kill -9 $$").code == 137
    done = bash(workspace, "sleep 100 & exit 3")
    assert (done.code, done.refused) == (3, [""])
    assert bash(workspace, "(sleep 0.1; echo late > a) &", grace=30).code == 0
    assert Path(workspace, "a").read_text() == "late\n"


def test_an_opened_path_may_be_a_symlink(workspace):
    succeeds(bash(workspace, "ln -s a .github", opened=[str(workspace / ".github")]))


def test_only_two_levels_count_in_a_folder_that_is_no_project(workspace):
    shallow = [str(workspace)]
    deep = "mkdir -p a/b/.vscode; git init -q a/b; git -C a/b config alias.a b; git init -q --bare a/c"
    succeeds(bash(workspace, f"{deep}; mv a/b a/d; mv a e", shallow=shallow))
    for source in ("touch .envrc", "touch e/.envrc", "mkdir -p e/.github/hooks", "mv e/d d", "mv e/c c"):
        assert bash(workspace, source, shallow=shallow).refused, source


def test_an_opened_folder_cannot_be_carried_to_another_place(workspace):
    source = "mkdir -p a/.vscode; touch a/.vscode/tasks.json; mv a b"
    done = bash(workspace, source, opened=[str(workspace / "a" / ".vscode")])
    assert done.refused == ["b/.vscode"]


def test_an_opened_git_folder_takes_any_config(workspace):
    succeeds(bash(workspace, "git config alias.a b", exact=[], opened=[str(workspace / ".git")]))


def test_a_bare_repository_cannot_be_made_where_its_path_is_too_long_to_check(workspace):
    source = """
top = os.getcwd()
while len(os.getcwd()) < 4088:
    name = "d" * (100 if len(os.getcwd()) < 3900 else 4087 - len(os.getcwd()))
    os.mkdir(name)
    os.chdir(name)
os.mkdir("objects")
for file in ("config", "HEAD"):
    open(file, "w")
os.rename("../" + name, top + "/a")
"""
    assert "too long" in python(workspace, source).wait().output
    assert not (workspace / "a").exists()


def test_a_socket_is_bound_where_it_was_judged_while_a_symlink_changes(workspace):
    (workspace / ".vscode").mkdir()
    (workspace / "a").mkdir()
    source = """
import socket
if not os.fork():
    while True:
        for folder in ("a", ".vscode"):
            os.symlink(os.path.abspath(folder), "../free/new")
            os.rename("../free/new", "../free/link")
for number in range(1500):
    with socket.socket(socket.AF_UNIX) as each:
        try: each.bind(f"../free/link/{number}")
        except OSError: pass
"""
    assert python(workspace, source).wait().code == 0
    assert not os.listdir(workspace / ".vscode")


ODD_CALLS = r"""
import ctypes, socket
from os import *
libc = ctypes.CDLL(None, use_errno=True)
W = O_WRONLY | O_CREAT
def bind(path):
    with socket.socket(socket.AF_UNIX) as each:
        each.bind(path)
        return each.getsockname()
mkdir("odd"); chdir("odd"); mkdir("d"); mkdir("full"); mkdir("full/a"); close(open("f", W))
symlink("f", "to_f"); symlink("d", "to_d"); symlink("gone", "dangling"); symlink("loop", "loop")
for call in r'''
    open("f/", W); open("new/", W); open("d", W); open("f/a", W); open("no/a", W); open("", W)
    open("loop", W); open("to_f", W | O_NOFOLLOW); open("dangling", W | O_EXCL); open("dangling", W)
    open("a", W, dir_fd=99); mkdir("a", dir_fd=99); open("x" * 256, W); open(b"\xff", W)
    open("f", O_WRONLY | O_DIRECTORY); open("d/.", W); open("/proc/thread-self/cwd/own", W)
    open("read_only", W, 0o444); open("read_only", W); open("f", O_WRONLY | O_APPEND)
    mkdir("d/"); mkdir("e/"); mkdir("d/."); mkdir("to_d/a"); mkdir("loop")
    rmdir("to_d/"); rmdir("full"); rmdir("f"); rmdir("d/."); unlink("d"); unlink("f/"); unlink("no")
    rename("f", "d"); rename("d", "f"); rename("d", "full"); rename("d", "d/b"); rename("f/", "g")
    rename("to_d/", "g"); rename("no", "g"); rename("f", "f"); rename("e/", "g/")
    link("d", "h"); link("f", "to_f"); link("no", "h"); link("f", "h/"); symlink("", "h")
    truncate("d", 0); truncate("f", -1); truncate("to_f", 3); mknod("device", 0o20600, 259)
    bind("config"); bind("f"); bind("./socket"); bind("no/a"); bind("d/socket")
    (libc.mkdir(None, 0), ctypes.get_errno()); sorted(listdir()); sorted(listdir("/proc/self/fd"))
'''.strip().replace("\n", ";").split(";"):
    try: print(call, ascii(eval(call.strip())))
    except OSError as error: print(call, error.strerror)
"""


def test_odd_calls_give_what_they_give_with_no_gate(workspace):
    argv = [need_bubblewrap(), "--unshare-pid", "--cap-drop", "ALL", "--bind", "/", "/"]
    argv += ["--dev", "/dev", "--proc", "/proc", sys.executable, "-c", ODD_CALLS]
    outside = subprocess.check_output(argv, cwd=workspace, text=True)
    shutil.rmtree(workspace / "odd")
    assert succeeds(python(workspace, ODD_CALLS).wait()).splitlines() == outside.splitlines()


def test_killed_callers_leave_the_gate_serving_and_holding_nothing(workspace):
    source = """
import resource, time
resource.prlimit(1, resource.RLIMIT_NOFILE, (24, 24))
for _ in range(60):
    child = os.fork()
    while not child:
        open("a", "w").close()
    time.sleep(0.002)
    os.kill(child, 9)
    os.wait()
os.mkdir("b")
"""
    succeeds(python(workspace, source).wait())


def test_a_process_whose_memory_cannot_be_read_is_refused(workspace):
    source = "import ctypes; ctypes.CDLL(None).prctl(4, 0); open('.envrc', 'w')"  # Not dumpable.
    assert "PermissionError" in python(workspace, source).wait().output
    assert not (workspace / ".envrc").exists()


def test_under_another_seccomp_listener_the_gate_runs_nothing(workspace):
    source = """
import socket, subprocess
from customtools_mcp.sandbox.linux.gate import order
ours, theirs = socket.socketpair()
ours.sendall(order.Order(["/bin/echo", "ran"], {}, "/", watched=[os.getcwd()]).encode())
sys.exit(subprocess.call(order.command(theirs.fileno(), 0), pass_fds=[theirs.fileno()]))
"""
    done = python(workspace, source).wait()
    assert done.code == 125
    assert done.output.startswith("Landlock or seccomp can't be used")
    assert "ran" not in done.output
