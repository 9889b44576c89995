"""One lock says who may write, and whose folders are abandoned."""

import os
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor

import pytest

from customtools_mcp.process.scratch import remove_abandoned, scratch_folder
from customtools_mcp.state.locks import holding

HOLD_A_FOLDER = """
import sys
from customtools_mcp.process.scratch import scratch_folder
with scratch_folder(sys.argv[1]) as folder:
    open(folder + "/file", "w").close()
    print(folder, flush=True)
    input()
"""


def test_a_folder_stays_while_its_holder_lives_and_goes_once_it_is_killed(tmp_path):
    argv = [sys.executable, "-c", HOLD_A_FOLDER, tmp_path]
    with subprocess.Popen(argv, stdin=subprocess.PIPE, stdout=subprocess.PIPE, text=True) as holder:
        folder = holder.stdout.readline().strip()
        remove_abandoned(tmp_path)
        assert os.listdir(folder) == ["file"]
        holder.kill()
    remove_abandoned(tmp_path)
    assert os.listdir(tmp_path) == []


def test_a_folder_leaves_nothing_behind(tmp_path):
    with scratch_folder(tmp_path) as folder:
        remove_abandoned(tmp_path)
        assert os.path.isdir(folder)
    assert os.listdir(tmp_path) == []


@pytest.mark.posix
def test_only_a_folder_with_a_free_lock_is_taken_for_abandoned(tmp_path):
    (tmp_path / "customtools-tmp-no-lock").mkdir()
    (tmp_path / "other").mkdir()
    (tmp_path / "other.lock").touch()
    (tmp_path / "customtools-tmp-link").symlink_to("other")
    (tmp_path / "customtools-tmp-link.lock").touch()
    before = sorted(os.listdir(tmp_path))
    remove_abandoned(tmp_path)
    assert sorted(os.listdir(tmp_path)) == before


def test_a_lock_that_stays_taken_times_out(tmp_path):
    lock = tmp_path / "lock"
    with holding(lock, wait_seconds=0), pytest.raises(TimeoutError), holding(lock, wait_seconds=0.05):
        pass


def test_holders_of_a_lock_take_turns(tmp_path):
    counter = tmp_path / "counter"
    counter.write_text("0")

    def count(_):
        with holding(tmp_path / "lock", wait_seconds=60):
            counter.write_text(str(int(counter.read_text()) + 1))

    with ThreadPoolExecutor(8) as threads:
        list(threads.map(count, range(100)))
    assert counter.read_text() == "100"
