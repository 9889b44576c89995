"""The person's git settings for signing, and a signature made by them as git would make it."""

import os
import shlex
from typing import NamedTuple

from customtools_mcp.calls.outside import Outside, is_exposed
from customtools_mcp.calls.private_files import private_files
from customtools_mcp.failures import Code, Failure, visible
from customtools_mcp.policy.repositories import home_in

_PROGRAMS = {"openpgp": "gpg", "x509": "gpgsm", "ssh": "ssh-keygen"}
_KEY_COMMAND = "gpg.ssh.defaultkeycommand"


class Signer(NamedTuple):
    format: str
    program: str
    key: str  # Without one, GnuPG goes by the committer, and ssh by `key_command`.
    key_command: str

    @classmethod
    async def of_repository(cls, folder: str, outside: Outside) -> "Signer | None":
        """Return None if commits aren't signed there. Reading the config runs nothing in it."""
        config = ["git", "-C", folder, "config"]
        signs = await outside.run([*config, "--type=bool", "commit.gpgSign"])
        if signs.stdout.strip() != b"true":
            return None
        listing = await outside.run([*config, "-z", "--show-scope", "--get-regexp", r"^(gpg|user)\."])
        fields = os.fsdecode(listing.stdout).split("\0")[:-1]
        settings = {}
        for scope, entry in zip(fields[::2], fields[1::2], strict=True):
            name, _, value = entry.partition("\n")
            names_a_program = name.endswith(".program") or name == _KEY_COMMAND
            if names_a_program and scope in ("local", "worktree"):
                raise unsigned(f"{visible(name)} is set by the repository, not in the global config")
            if value.startswith("~/"):
                value = home_in(outside.host.environ) + value[1:]
            settings["gpg.openpgp.program" if name == "gpg.program" else name] = value
        kind = settings.get("gpg.format", "openpgp")
        if kind not in _PROGRAMS:
            raise unsigned(f"git knows no gpg.format {visible(kind)}")
        program = settings.get(f"gpg.{kind}.program", _PROGRAMS[kind])
        return cls(kind, program, settings.get("user.signingkey", ""), settings.get(_KEY_COMMAND, ""))

    async def sign(self, commit: bytes, committer: str, outside: Outside) -> bytes:
        if self.format == "ssh":
            return await self._sign_with_ssh(commit, outside)
        argv = [self.program, "--status-fd=2", "-bsau", self.key or committer]
        return await _output_of(argv, outside, commit)

    async def _sign_with_ssh(self, commit: bytes, outside: Outside) -> bytes:
        key = self.key or await self._default_ssh_key(outside)
        # The commit goes in a file, as with git, since other signers than ssh-keygen expect that.
        contents = [commit, os.fsencode(key.removeprefix("key::"))]
        with private_files(contents, outside.host.folders) as (file, public_key):
            if key.startswith(("key::", "ssh-")):
                key = public_key
            elif not os.path.isabs(key) or is_exposed(key, outside.exposed):
                raise unsigned(f"the key {visible(key)} lies where the agent can write")
            await _output_of([self.program, "-Y", "sign", "-n", "git", "-f", key, file], outside)
            try:
                with open(f"{file}.sig", "rb") as signature:
                    return signature.read()
            except OSError:
                raise unsigned(f"`{self.program}` wrote no signature") from None

    async def _default_ssh_key(self, outside: Outside) -> str:
        if not self.key_command.strip():
            raise unsigned("neither user.signingKey nor gpg.ssh.defaultKeyCommand is set")
        keys = await _output_of(shlex.split(self.key_command), outside)
        return "key::" + os.fsdecode(keys).partition("\n")[0].removeprefix("key::")


async def _output_of(argv: list[str], outside: Outside, stdin: bytes | None = None) -> bytes:
    try:
        finished = await outside.run(argv, stdin)
    except Failure as failure:
        raise unsigned(failure.message) from None
    if finished.exit_code:
        lines = finished.stderr.decode(errors="replace").splitlines()
        said = [line for line in lines if not line.startswith("[GNUPG:]")]
        reason = visible(" ".join(said)[-1000:])
        raise unsigned(f"`{argv[0]}` exited with code {finished.exit_code}: {reason}")
    return finished.stdout


def unsigned(reason: str) -> Failure:
    hint = "Nothing was committed, and the files are still staged. Tell the user."
    return Failure(Code.CREDENTIAL_UNAVAILABLE, f"the commit could not be signed: {reason}", hint)
