"""Which environment variables are secret, and which ones choose the code that runs."""

import re

# This is matched against a name's words, in capitals and joined by underscores.
_SECRET_WORD = re.compile(
    r"""(?:TOKEN|SECRETS?|PASSWORDS?|PASSWD|PASSPHRASE|CREDENTIALS?|AUTHORIZATION|KEYS?|PASS)(?:_|$)
      | (?:^|_)(?:PAT|JWT|COOKIE|DSN|BEARER|WEBHOOK)(?:_|$)
      | TOKENS$ | ._(?:PWD|AUTH)$ | CONNECTION_?STRING | ^(?:BW|OP)_SESSION""",
    re.VERBOSE,
)
_ORDINARY_WORDS = {"ASKPASS", "BYPASS", "COMPASS", "HOTKEY", "HOTKEYS", "MONKEY", "TURKEY"}
_WORD = re.compile(r"[A-Z]?[a-z]+|[A-Z]+(?![a-z])")
_HARMLESS_NAME = re.compile(r"GIT_CONFIG_KEY_\d+", re.IGNORECASE)
_PROXY_NAME = re.compile(r"(?:\w+_)?PROXY", re.IGNORECASE)
URL_WITH_PASSWORD = re.compile(r"://([^/\s:@]*):([^/\s]+)@")
_LOADS_CODE = re.compile(
    r"""PATH|PATHEXT|COMSPEC|SHELL|IFS|ENV|BASH_ENV|BASH_FUNC_.*|BASHOPTS|SHELLOPTS|PS4|PROMPT_COMMAND|CDPATH|ZDOTDIR
      | HOME|USERPROFILE|XDG_CONFIG_(?:HOME|DIRS)|SYSTEMROOT|WINDIR|(?:LD|DYLD)_.*|GCONV_PATH|GLIBC_TUNABLES
      | PYTHON(?:PATH|HOME|STARTUP|USERBASE|WARNINGS|BREAKPOINT|INSPECT)|PYTEST_(?:ADDOPTS|PLUGINS)
      | NODE_(?:OPTIONS|PATH)|NPM_CONFIG_.*|PERL5?(?:LIB|OPT|DB)|RUBY(?:LIB|OPT)|GEM_(?:HOME|PATH)|LUA_(?:C?PATH|INIT).*
      | CLASSPATH|JAVA_HOME|_?JAVA_(?:TOOL_)?OPTIONS|JDK_JAVA_OPTIONS|JAVA_OPTS|PHPRC|PHP_INI_SCAN_DIR|PSMODULEPATH
      | DOTNET_STARTUP_HOOKS|COR(?:ECLR)?_PROFILER.*|RUSTC(?:_WRAPPER)?|RUSTFLAGS|GOFLAGS|CC|CXX|MAKEFLAGS|MAKEFILES
      | GIT_(?:SSH.*|EXEC_PATH|CONFIG.*|EXTERNAL_DIFF|PROXY_COMMAND|TEMPLATE_DIR|DIR|SEQUENCE_EDITOR)
      | (?:\w+_)?(?:EDITOR|PAGER|ASKPASS)|MANPAGER|VISUAL|BROWSER|LESSOPEN|LESSCLOSE|OPENSSL_(?:CONF|MODULES|ENGINES)
      | TAR_OPTIONS|RIPGREP_CONFIG_PATH|CUSTOMTOOLS_.*""",
    re.VERBOSE | re.IGNORECASE,
)


def looks_secret(name: str, value: str) -> bool:
    return has_secret_name(name) or bool(URL_WITH_PASSWORD.search(value))


def has_secret_name(name: str) -> bool:
    """Whether a word of the name is a secret word or ends in one, as in PGPASSWORD."""
    words = [word for word in map(str.upper, _WORD.findall(name)) if word not in _ORDINARY_WORDS]
    return bool(_SECRET_WORD.search("_".join(words))) and not _HARMLESS_NAME.fullmatch(name)


def is_proxy(name: str) -> bool:
    return bool(_PROXY_NAME.fullmatch(name)) and not has_secret_name(name)


def mentioned(key: str, text: str) -> list[str]:
    """The values that seem to be given to `key`, in YAML or JSON that can't be parsed."""
    values = re.findall(rf"""\b{key}["']?\s*:\s*("[^"\n]+|'[^'\n]+|[^\s,#"'\[\]{{}}]+)""", text)
    return [value.lstrip("\"'") for value in values]


def loads_code(name: str) -> bool:
    return bool(_LOADS_CODE.fullmatch(name))
