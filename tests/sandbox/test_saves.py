"""A person saves a definitions file in the workspace while a confined job runs."""

import pytest

from tests.support.waiting import eventually

pytestmark = pytest.mark.posix

NO_TOOLS = "tools: []\n"


@pytest.fixture(scope="module")
def site(project_class, tmp_path_factory):
    with project_class(tmp_path_factory.mktemp("site")) as site:
        (site.workspace / "tools.d").mkdir()
        for name in ("tools.yaml", "tools.d/tools.yaml"):
            (site.workspace / name).write_text(NO_TOOLS)
        site.define(shells={"bash": {"graceMs": 60_000}})
        yield site


@pytest.fixture(scope="module")
def client(site):
    return site.serve("--config", site.config, "--config", "tools.yaml", "--config", "tools.d")


class Job:
    """It ignores TERM, and appends to a file once it is told to."""

    def __init__(self, site, client, name, file):
        self._client, self._signal = client, site.workspace / f"{name}.go"
        command = f"trap '' TERM; touch {name}; until [ -e {name}.go ]; do sleep 0.02; done; echo '#' >>{file}"
        self._id = client.call("bash", command=command, run_in_background=True).job_id
        eventually((site.workspace / name).exists, "the job to start")

    def write(self):
        self._signal.touch()

    def end(self):
        return self._client.call("job_output", job_id=self._id, wait_ms=20_000)


def declaring(name):
    return f"{{name: {name}, description: d, executable: ls}}"


def test_a_save_in_place_keeps_the_guard_and_the_job(site, client):
    file = site.workspace / "tools.yaml"
    job = Job(site, client, "in-place", "tools.yaml")
    file.write_text(declaring("in_place"))
    eventually(lambda: "in_place" in client.tools())
    job.write()
    assert job.end().code == "PROCESS_EXIT"
    assert file.read_text() == declaring("in_place")


def test_a_config_folder_keeps_its_guard_and_the_job_through_a_rename(site, client):
    file = site.workspace / "tools.d/tools.yaml"
    job = Job(site, client, "in-folder", "tools.d/tools.yaml")
    site.save(declaring("in_folder"), file)
    eventually(lambda: "in_folder" in client.tools())
    job.write()
    assert job.end().code == "PROCESS_EXIT"
    assert file.read_text() == declaring("in_folder")
