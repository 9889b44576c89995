"""What the connections of one runner share, and what each keeps to itself."""

import pytest

from tests.support.project import Project, python_tool


@pytest.fixture
def project(tmp_path, _scratch_home):
    with Project(tmp_path.resolve(), shared=True) as project:
        yield project


@pytest.fixture
def pair(project):
    def serve(*tools, **options):
        project.define(*tools)
        return project.serve(), project.serve(**options)

    return serve


def test_each_connection_reads_a_shared_job_from_its_own_place(pair):
    first, second = pair(python_tool("print('all of it')", background="always"))
    job = first.call("probe").job_id
    for client in (first, second):
        assert client.call("job_output", job_id=job, wait_ms=20_000).text.strip() == "all of it"
        assert client.call("job_output", job_id=job).text == "(no new output)"


def test_a_cut_result_stays_with_its_own_connection(pair):
    first, second = pair(python_tool("print('x' * 100)", maxOutputBytes=10))
    job = first.call("probe").job_id
    assert second.call("job_output", job_id=job).code == "INVALID_ARGUMENT"
    assert second.call("job_list").text == "(no jobs)"
    assert first.call("job_output", job_id=job).text.strip() == "x" * 100


@pytest.mark.posix
def test_files_and_new_folders_get_their_own_connections_umask(project, pair):
    parameters = {"out": {"type": "path", "createParents": True}}
    writer = python_tool("open(sys.argv[1], 'w').close()", parameters=parameters, args=[{"arg": "out"}])
    _, second = pair(writer, umask=0o007)
    second.call("probe", out="new/file")
    assert [(project.workspace / name).stat().st_mode & 0o777 for name in ("new", "new/file")] == [0o770, 0o660]


def test_only_a_connection_with_a_jobs_secrets_may_type_into_it(project):
    keys = {"interactive": True, "readyWhen": "> ", "credentials": [{"env": "TOKEN", "ref": "SHOP_TOKEN"}]}
    project.define(python_tool("while True: print(input('> ').upper())", **keys))
    first, same, other = (project.serve(env={"SHOP_TOKEN": f"made-up-token-{each}"}) for each in "aab")
    job = first.call("probe").job_id
    refused = other.call("job_input", job_id=job, text="theirs")
    assert (refused.code, "its own SHOP_TOKEN" in refused.text) == ("INVALID_ARGUMENT", True)
    assert same.call("job_input", job_id=job, text="ours", wait_ms=20_000).text == "> ours\nOURS\n> "
