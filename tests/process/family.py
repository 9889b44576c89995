"""A program with descendants of every kind that is hard to find or to stop."""

from tests.support.project import python_tool
from tests.support.waiting import pid_in

FAMILY = """
import signal
def descend(name, *, session=False, orphan=False, deaf=False, bare=False):
    if os.fork():
        return
    if session:
        os.setsid()
    if orphan and os.fork():
        os._exit(0)
    if deaf:
        signal.signal(signal.SIGTERM, signal.SIG_IGN)
    script = f"echo $$ > {name}; exec sleep 300"
    os.execve("/bin/sh", ["sh", "-c", script], {"PATH": os.defpath} if bare else os.environ)
descend("plain")
descend("deaf", deaf=True)
descend("orphan", orphan=True, bare=True)
descend("session", session=True, bare=True)
descend("daemon", session=True, orphan=True, deaf=True)
print("so far", flush=True)
time.sleep(300)
"""
MEMBERS = ["plain", "deaf", "orphan", "session", "daemon"]


def start_family(project, env=None, **keys):
    project.define(python_tool(FAMILY, graceMs=100, **keys))
    client = project.serve(env=env)
    request = client.start_call("probe")
    return client, request, [pid_in(project.workspace / name) for name in MEMBERS]
