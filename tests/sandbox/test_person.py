"""Whatever the person does beside a busy job, the workspace ends as it does with no sandbox."""

import random
import shlex
import sys
from pathlib import Path

import pytest

from tests.sandbox.twins import Twins
from tests.support.programs import need_git_with_reftable
from tests.support.waiting import eventually

pytestmark = pytest.mark.posix

STEPS = 30
JOB = """
import itertools, os, pathlib, shutil

for turn in itertools.count(1):
    folder = pathlib.Path("build", str(turn))
    folder.mkdir(parents=True)
    (folder / "bundle.js").write_text("built")
    (folder / "turn").write_text(str(turn))
    os.replace(folder / "turn", "build/turn")
    shutil.rmtree(folder)
    if turn % 100 == 0:
        print("rebuilt", turn, flush=True)
"""
CLONE = """
git init -q -b main ../outside/origin
(cd ../outside/origin; echo build >.gitignore; git add -A; git commit -qm Start)
git clone -q ../outside/origin .
git config pull.rebase true
"""
# Each can follow any other. $n is the number of the step.
HABITS = {
    "sets an alias": "git config alias.s$n '!git status'; git config user.email w$n@example.test; git s$n",
    "includes settings": """
        printf '[core]\\npager = less -%s\\n' $n >.git/settings-$n
        git config --add include.path settings-$n""",
    "pulls editor settings": """
        (cd ../outside/origin; mkdir -p pkg$n/.vscode; echo {} >pkg$n/.vscode/tasks.json
         git add -A; git commit -qm "Package $n")
        git pull -q origin main""",
    "switches to a branch and back": """
        git switch -qc topic-$n; echo "repos: [] # $n" >.pre-commit-config.yaml
        git add .pre-commit-config.yaml; git commit -qm Lint; git switch -q -""",
    "switches for good": "git switch -qc work-$n; git push -qu origin work-$n",
    "clones": "git clone -q ../outside/origin clones/$n; git -C clones/$n config core.editor vim",
    "adds a worktree inside": "git worktree add -q trees/inner-$n",
    "adds a worktree outside": "git worktree add -q ../outside/outer-$n",
    "removes a worktree": "git worktree add -q trees/brief-$n; git worktree remove trees/brief-$n",
    "saves editor settings": """
        mkdir -p .vscode .idea; echo "<project n='$n'/>" >.idea/workspace.xml
        echo "{\\"editor.tabSize\\": $n}" >.vscode/draft; mv .vscode/draft .vscode/settings.json""",
    "deletes settings": "rm -rf .vscode .idea .claude .envrc .mcp.json",
    "sets up an agent": "mkdir -p .claude; echo {} >.claude/settings.json; echo {} >.mcp.json",
    "writes an .envrc": "echo export STEP=$n >.envrc",
    "writes a hook": """
        printf '#!/bin/sh\\necho hook %s\\n' $n >.git/hooks/pre-commit
        chmod +x .git/hooks/pre-commit""",
    "installs husky": """
        mkdir -p .husky/_; printf '#!/bin/sh\\necho husky %s\\n' $n >.husky/_/pre-commit
        chmod +x .husky/_/pre-commit; git config core.hooksPath .husky/_""",
    "commits": "echo $n >note-$n; git add note-$n; git commit -qm Note",
    "stashes": "echo $n >>.gitignore; git stash -q",
    "makes an archive": "tar cf - --exclude=build --exclude=.git . | tar tf - | sort",
}
REPORT = "git status --short --branch; git log --all --format='%H %D' | sort; git worktree list; git fsck --no-dangling"


@pytest.mark.parametrize("seed", [1, 2])
def test_the_workspace_ends_as_it_does_with_no_sandbox(project_class, tmp_path, seed):
    with Twins(project_class, tmp_path) as twins:
        work_beside_a_job(twins, seed)


def test_so_does_a_repository_with_reftable(project_class, tmp_path):
    programs = Path(need_git_with_reftable()).parent
    with Twins(project_class, tmp_path, programs=[programs]) as twins:
        work_beside_a_job(twins, 3, "reftable")
        assert (twins.confined.workspace / ".git/reftable").is_dir()


def work_beside_a_job(twins, seed, ref_format="files"):
    chance = random.Random(seed)
    habits = [*HABITS, *chance.choices(list(HABITS), k=STEPS - len(HABITS))]
    chance.shuffle(habits)
    twins.start_with({})
    twins.as_the_person(f"export GIT_DEFAULT_REF_FORMAT={ref_format}{CLONE}")
    command = shlex.join([sys.executable, "-c", JOB])
    job_id = twins.client.call("bash", command=command, run_in_background=True).job_id

    for step, habit in enumerate(habits):
        print(f"The person {habit}.")
        wait_for_another_turn(twins.confined.workspace)
        twins.as_the_person(f"n={step}\n{HABITS[habit]}")
        if chance.random() < 0.2:
            twins.compare(f"echo {step} >>by-the-model; echo done", ignoring=["build"])

    wait_for_another_turn(twins.confined.workspace)
    twins.as_the_person(REPORT)
    twins.assert_alike(ignoring=["build"])
    notes = twins.client.call("job_output", job_id=job_id).notes
    assert "): running]" in notes
    assert "[sandbox" not in notes

    twins.client.call("job_kill", job_id=job_id)
    twins.client.close()
    twins.assert_alike(ignoring=["build"])


def wait_for_another_turn(workspace):
    file = workspace / "build/turn"
    eventually(file.exists, "the job's first turn")
    turn = file.read_text()
    eventually(lambda: file.read_text() != turn, "the job's next turn")
