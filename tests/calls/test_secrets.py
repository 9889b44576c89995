import json
import os
import re
from pathlib import Path

import pytest

from tests.support.keyrings import scratch_keyring
from tests.support.project import gated_tool, python_tool

SECRET = 'Zq7"hunter2/é-9XkW'
CREDENTIALS = [{"env": "KEY", "ref": "SERVICE"}]
LEAKY = r"""
key = os.environ["KEY"]
for stream in (sys.stdout, sys.stderr):
    print(key, json.dumps(key), "\x1b[31m".join(key), file=stream)
    stream.write(key[:9]); stream.flush(); time.sleep(0.05); print(key[9:], file=stream, flush=True)
    for padding in range(40):
        print("." * padding + key, end="", file=stream)
    print(key, file=stream)
sys.stderr.write(key[:-1]); sys.stderr.flush()
"""


def test_a_secret_appears_in_nothing_that_leaves_the_server(project):
    keys = {"credentials": CREDENTIALS, "before": LEAKY, "maxOutputBytes": 301}
    project.define(gated_tool(timeoutMs=2000, **keys), gated_tool("job", background="always", **keys))
    client = project.serve(env={"SERVICE": SECRET})
    job = client.call("job", tag="job").job_id
    timed_out = client.result(client.start_call("probe", _meta={"progressToken": 1}))
    assert (timed_out.code, "[redacted:SERVICE]" in timed_out.text) == ("TIMED_OUT", True)
    assert client.heard("notifications/progress")
    project.started("job")
    for job_id in (job, timed_out.job_id):
        while client.call("job_output", job_id=job_id, max_bytes=97).run["truncated"]:
            pass
        assert client.call("job_output", job_id=job_id, search=SECRET[:6]).text == "(no line contains that)"
    client.call("probe", tag=[SECRET], **{SECRET: SECRET})
    preview = project.run("preview", "probe", json.dumps({"tag": SECRET}), env={"SERVICE": SECRET})
    assert preview.stdout.count("[redacted:SERVICE]") == 2
    files = [file.read_bytes() for file in Path(os.environ["CUSTOMTOOLS_STATE"]).rglob("*") if file.is_file()]
    if os.path.isdir(descriptors := f"/proc/{project.server_of(client).pid}/fd"):
        files += [file.read_bytes() for file in Path(descriptors).iterdir() if "(deleted)" in os.readlink(file)]
    everything = repr([client.received, client.log, preview.stdout, project.run("history").stdout, files])
    assert re.findall(r".{0,60}(?:Zq7|hunter2|9XkW).{0,30}", everything) == []


REVERSED = "print(os.environ['KEY'][::-1], os.environ.get('SERVICE'))"


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
def test_the_dotenv_file_is_read_at_each_call_and_the_environment_comes_first(project, encoding):
    project.define(python_tool(REVERSED, credentials=CREDENTIALS), credentialsFile=".env")
    dotenv, client = project.config.with_name(".env"), project.serve()
    missing = client.call("probe")
    assert (missing.code, str(dotenv) in missing.text) == ("CREDENTIAL_UNAVAILABLE", True)
    for value in ("first", "${HOME}"):
        dotenv.write_bytes(f"SERVICE={value}\r\n".encode(encoding))
        assert client.call("probe").text.split() == [value[::-1], "None"]
    assert project.run("test", "probe", env={"SERVICE": "outer"}).stdout.split() == ["retuo", "None"]


def test_another_tool_that_comes_across_a_secret_does_not_show_it(project):
    project.config.with_name(".env").write_text("SERVICE=long-enough-secret\n")
    reader = python_tool("print(open('../config/.env').read())", "reader")
    project.define(python_tool("pass", credentials=CREDENTIALS), reader, credentialsFile=".env")
    assert project.serve().call("reader").text.strip() == "SERVICE=[redacted:SERVICE]"


def test_the_keyring_is_the_last_place_to_look(project):
    env = scratch_keyring(project.folder)
    project.define(python_tool(f"{REVERSED}; print(os.environ['KEY'])", credentials=CREDENTIALS))
    client = project.serve(env=env)
    assert project.run("credential", "set", "SERVICE", stdin="stored\n", env=env).returncode == 0
    assert client.call("probe").text.split() == ["derots", "None", "[redacted:SERVICE]"]
    assert [project.run("credential", "delete", "SERVICE", env=env).returncode for _ in range(2)] == [0, 1]
    assert client.call("probe").code == "CREDENTIAL_UNAVAILABLE"
    assert "no keyring" in project.run("credential", "set", "SERVICE", stdin="x").stderr
