"""Which tests have their `project` served alone, and which through the daemon.

CUSTOMTOOLS_TEST_SERVING=shared puts every test that can be through the daemon, and `alone` only the daemon's own.
"""

import os

# Each entry is the start of a test's id.
ONLY_SHARED = ("tests/daemon/",)
BOTH_WAYS = (
    "tests/calls/test_accepting.py",
    "tests/calls/test_approval.py",
    "tests/jobs/test_jobs.py",
    "tests/calls/test_secrets.py",
    "tests/calls/test_turns.py",
    "tests/catalog/test_reload.py",
    "tests/sandbox/test_allowing.py::test_the_flag_gives_the_yes",
    "tests/server/test_builtins.py",
    "tests/server/test_protocol.py",
    "tests/server/test_resilience.py",
    "tests/server/test_sdk_client.py",
)
# These are about the server's own process.
ONLY_ALONE = (
    "tests/calls/test_accepting.py::test_a_damaged_record",
    "tests/cli/test_commands.py::test_status_and_history_cover_several_servers",
    "tests/jobs/test_jobs.py::test_jobs_are_capped_and_none_outlives_the_server",
    "tests/jobs/test_private_files.py::test_the_next_start_removes",
    "tests/process/test_adversity.py",
    "tests/process/test_hazards.py::test_a_server_killed_while",
    "tests/sandbox/test_confinement.py::test_clean_up_survives",
    "tests/sandbox/test_everyday.py::test_tmp_lasts_between_calls_and_is_one_server_s_alone",
    "tests/server/test_http.py",
    "tests/server/test_launch.py",
    "tests/server/test_status.py",
    "tests/windows/test_daemon.py",
    "tests/windows/test_processes.py::test_no_job_outlives_the_server",
)


def ways_of_serving(test_id):
    chosen = os.environ.get("CUSTOMTOOLS_TEST_SERVING")
    if test_id.startswith(ONLY_SHARED):
        return ["shared"]
    if test_id.startswith(ONLY_ALONE):
        return ["alone"]
    if chosen:
        return [chosen]
    return ["alone", "shared"] if test_id.startswith(BOTH_WAYS) else ["alone"]


def is_running_test_shared():
    """For a project that no `serving` fixture decides on, such as a whole module's."""
    return ways_of_serving(os.environ.get("PYTEST_CURRENT_TEST", "")) == ["shared"]
