"""From a plan to the command that starts it: what a plan leaves open until the last moment."""

import os
import stat
from contextlib import ExitStack
from pathlib import Path

from customtools_mcp.calls.prepared_call import PreparedCall
from customtools_mcp.calls.private_files import private_files
from customtools_mcp.failures import Code, Failure
from customtools_mcp.plans.environment import spelled
from customtools_mcp.process.child import Command
from customtools_mcp.process.scratch import scratch_folder
from customtools_mcp.state.host import Host


def command_for(prepared: PreparedCall, host: Host, leftovers: ExitStack) -> Command:
    """Adds the credentials and writes the files. Closing `leftovers` removes those."""
    plan, credentials = prepared.plan, prepared.credentials
    invocation = plan.invocation
    env = plan.env
    if credentials:
        env = {**env, **{spelled(each.env): credentials[each.name] for each in plan.tool.credentials}}

    argv = invocation.argv
    shown: tuple[str, ...] = ()
    if plan.files:
        contents = [file.content(credentials) for file in plan.files]
        paths = leftovers.enter_context(private_files(contents, host.folders))
        argv = plan.argv_with(paths)
        shown = (os.path.dirname(paths[0]),)
    if invocation.batch:
        parent = invocation.batch.folder or host.temp_folder()
        scratch = leftovers.enter_context(scratch_folder(parent))
        batch_file = Path(scratch, "command.cmd")
        batch_file.write_bytes(invocation.batch.content)
        argv = (*argv[:-1], str(batch_file))
    for folder in plan.new_folders:
        _create(Path(folder), host.umask)

    return Command(
        argv,
        plan.cwd,
        env,
        plan.stdin,
        invocation.quoting,
        yields=plan.background,
        umask=host.umask,
        shown=shown,
        grace=plan.tool.grace_ms / 1000,
    )


def _create(folder: Path, umask: int) -> None:
    """With the caller's umask, which in a daemon is not this process's."""
    if folder.resolve() != folder:
        message = f"the way to {folder} has changed since it was checked"
        raise Failure(Code.INVALID_ARGUMENT, message, "Nothing ran. Call again.")
    mode = 0o777 & ~umask
    try:
        for each in [*reversed(folder.parents), folder]:
            if not each.is_dir():
                each.mkdir(mode, exist_ok=True)
                each.chmod(mode | (each.stat().st_mode & stat.S_ISGID))
    except OSError as error:
        message = f"the folder {folder} could not be created: {error.strerror}"
        raise Failure(Code.INVALID_ARGUMENT, message, "Nothing ran. Choose another path.") from None
