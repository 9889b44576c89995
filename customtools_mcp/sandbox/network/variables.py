"""The variables that lead a confined program to the proxy."""

import os
import shlex
import sys
from collections.abc import Mapping

_STANDARD = ("http_proxy", "https_proxy", "all_proxy")
# These would win over the standard ones, and may hold the password of the person's own proxy.
_REPLACED_IF_SET = (
    *_STANDARD,
    "ftp_proxy",
    "grpc_proxy",
    "cargo_http_proxy",
    "npm_config_proxy",
    "npm_config_http_proxy",
    "npm_config_https_proxy",
    "pip_proxy",
    "yarn_http_proxy",
    "yarn_https_proxy",
)
_LOOPBACK = "localhost,.localhost,127.0.0.1,::1,0.0.0.0"
_GIT_SSH = os.path.join(os.path.dirname(__file__), "git_ssh.py")


def proxy_variables(url: str, env: Mapping[str, str]) -> dict[str, str]:
    variables = {"no_proxy": _LOOPBACK, "NO_PROXY": _LOOPBACK}
    for name in _STANDARD:
        variables[name] = variables[name.upper()] = url
    for name in env:
        if name.lower() in _REPLACED_IF_SET:
            variables[name] = url
    helper = [os.path.realpath(sys.executable), "-I", "-S", _GIT_SSH]
    variables["GIT_SSH_COMMAND"] = shlex.join([*helper, "ssh", env.get("GIT_SSH_COMMAND", "")])
    return variables
