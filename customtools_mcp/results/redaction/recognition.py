"""Telling secrets from ordinary values, among variables that nobody declared as credentials."""

import base64
import os
import re
from collections.abc import Mapping
from dataclasses import dataclass, field
from itertools import islice
from urllib.parse import unquote

from customtools_mcp.definitions.variables import URL_WITH_PASSWORD, has_secret_name
from customtools_mcp.results.redaction.redactor import label

# A shorter value, such as a user name, would garble output that has nothing to do with it.
SHORTEST_HIDDEN_EVERYWHERE = 8
_USUAL_LENGTH = 64
_LONGEST_NAME = 200
_LATEST = 64  # A token is looked for in only so many earlier values, to keep the work linear.

_SWITCH = re.compile(r"true|false|yes|no|on|off|none|null|[01]?", re.IGNORECASE)
_COMMON_WORD = re.compile(
    r"""\d+|postgres(?:ql)?|password|changeme|change[-_]?(?:me|this|it)|development|production|localhost|database
      | disabled|required|optional|keychain|rabbitmq|keycloak|username|undefined|placeholder|redacted
      | your[-_][a-z_-]+""",
    re.VERBOSE | re.IGNORECASE,
)
# Such as TOKEN_URL: about a secret, but not one.
_NAMES_A_SETTING = re.compile(
    r"""_(?:FILE|PATH|DIR|URL|URI|ENDPOINT|HOST|PORT|NAME|USER|USERNAME|ID|TYPE|HEADER|PREFIX|REGION|ISSUER|AUDIENCE
      | ALGORITHM|TTL|TIMEOUT|LIFETIME|EXPIRY|EXPIRES\w{0,40}|EXPIRATION|MINUTES|SECONDS|DAYS|LENGTH|LIMIT|COUNT|SIZE
      | MODE|METHOD|HELPER|STORE|BACKEND|PROVIDER|COMMAND|CMD|DOMAIN|PROFILE)$
      | (?:SORT|PARTITION|PRIMARY|FOREIGN|RANGE|CACHE|ROUTING|PROJECT|SPACE|OBJECT|PUBLIC)_KEYS?$""",
    re.VERBOSE | re.IGNORECASE,
)
_PATH = re.compile(r"(?:~|\.{0,2}|[A-Za-z]:)[/\\].*")
_FILE_NAME = re.compile(r"[\w./\\-]+\.(?:json|pem|key|crt|p12|pfx|txt|ya?ml|toml|env)")
_URL = re.compile(r"\w[\w+.:-]{0,40}://[^/\s]*")
_USER_AND_DATABASE = re.compile(r"://([^/\s:@]*):[^/\s]+@[^/\s]*(?:/([\w.-]+))?")
_NAMES_AN_ACCOUNT = re.compile(r"(?:USER|USERNAME|DB|DATABASE|DB_NAME|DATABASE_NAME)$", re.IGNORECASE)
_END_OF_VALUE = re.compile(r"""["']\s*$|["']?(?<!\s)\s+#""")
_SECRET_FIELD = re.compile(r"(?i)\b(?:password|pwd|secret|token|sig|\w*key)=([^&;\s]+)")
_TOKEN = re.compile(r"[\w+/=.~-]{12,}", re.ASCII)
_UUID = re.compile(r"[0-9a-f]{8}(?:-[0-9a-f]{4}){3}-[0-9a-f]{12}", re.IGNORECASE)
_CHANGE_OF_KIND = re.compile(r"[a-z](?=[A-Z0-9])|[A-Z](?=[0-9])|[0-9](?=[A-Za-z])")
_PASSWORD_LIKE = re.compile(r"(?=.*[A-Za-z])(?=.*\d)(?=.*[!#%&*?^@$])[^\s/:{}.,]+")
_ASSIGNMENT = re.compile(r"""^[# \t]*(?:export +)?(([\w.-]+)[ \t]*[=:][ \t]*["']?)([^\r\n]*)""", re.MULTILINE)


@dataclass
class Findings:
    """What to give `Secrets`."""

    values: dict[str, str] = field(default_factory=dict)
    phrases: dict[str, str] = field(default_factory=dict)
    # Names of users and databases. They are shown anyway, and are often the project's own name.
    _accounts: set[str] = field(default_factory=set, compare=False)

    def __len__(self) -> int:
        return len(self.values) + len(self.phrases)

    def take_from(self, other: "Findings", most: int) -> None:
        """Add what fits within `most` secrets. A long one counts as several."""
        room = most - sum(map(_weight, [*self.values, *self.phrases]))
        for own, others in ((self.values, other.values), (self.phrases, other.phrases)):
            for text, shown in others.items():
                fits = _weight(text) <= room and len(shown) <= len(text) + _LONGEST_NAME
                if fits and text not in own:
                    own[text] = shown
                    room -= _weight(text)

    def add_ref(self, ref: str) -> None:
        """A ref is a name, unless someone pasted the secret itself there."""
        if not ref.isupper() and _looks_generated(ref):
            self.values.setdefault(ref, "ref")

    def add_declared(self, ref: str, value: str) -> None:
        if len(value) >= SHORTEST_HIDDEN_EVERYWHERE:
            self.values[value] = ref
        self._add_passwords_in(ref, value)

    def add_variable(self, name: str, value: str) -> None:
        """A variable that looks secret, by its name or by a password in a URL."""
        self._add_passwords_in(name, value)
        if _is_location(value):
            if has_secret_name(name) and _URL.match(value):
                self._add_tokens_in(name, _URL.sub("", value, count=1))
            self._add_tokens_in(name, "".join(re.findall(r"://([^/\s:@]+)@", value)))
        elif _is_secret(name, value):
            self._add(name, value, f"{name}=")
        elif _looks_generated(value):
            self.values.setdefault(value, name)

    def add_dotenv(self, text: str, entries: Mapping[str, str], refs: set[str]) -> None:
        """A credentials file, where anything that looks like a secret probably is one."""
        for name, value in entries.items():
            self._note_accounts_in(value)
            if _NAMES_AN_ACCOUNT.search(name) and not has_secret_name(name):
                self._accounts.add(value)
        for name, value in entries.items():
            if name in refs:
                self.add_declared(name, value)
            else:
                self._add_entry(name, value)
        # The lines as they are written, so also those that are commented out or overridden.
        for lead, name, rest in _ASSIGNMENT.findall(text):
            value = _END_OF_VALUE.split(rest)[0].strip()
            if value and (name in refs or _is_secret(name, value)):
                self._add(name, value, lead)
            elif value:
                self._add_entry(name, value)
        for line in text.splitlines():
            if not _ASSIGNMENT.match(line) or line.endswith("="):
                self._add_tokens_in("credentialsFile", _URL.sub("", line))

    def _add_entry(self, name: str, value: str) -> None:
        if "PUBLIC" in name.split("_") and not has_secret_name(name):
            self._add_passwords_in(name, value)
            return
        self.add_variable(name, value)
        if _PASSWORD_LIKE.fullmatch(value):
            self._add(name, value, f"{name}=")
        elif not _PATH.fullmatch(value):
            self._add_tokens_in(name, _URL.sub("", value))

    def _add(self, name: str, value: str, before: str, after: str = "") -> None:
        """Hide it everywhere if that garbles nothing, and otherwise only between these two."""
        is_account = value in self._accounts and not _looks_generated(value)
        is_ordinary = is_account or _COMMON_WORD.fullmatch(value)
        if len(value) >= SHORTEST_HIDDEN_EVERYWHERE and not is_ordinary:
            self.values.setdefault(value, name)
        else:
            self.phrases[before + value + after] = before + label(name) + after

    def _note_accounts_in(self, value: str) -> None:
        for user_and_database in _USER_AND_DATABASE.findall(value):
            self._accounts.update(user_and_database)

    def _add_passwords_in(self, name: str, value: str) -> None:
        self._note_accounts_in(value)
        for user, password in URL_WITH_PASSWORD.findall(value):
            self._add(name, password, f"{user}:", "@")
            self._add(name, unquote(password), f"{unquote(user)}:", "@")
            self.phrases |= _basic_authorization(name, unquote(f"{user}:{password}"))
        for found in _SECRET_FIELD.finditer(value):
            self._add(name, found[1], found[0].removesuffix(found[1]))

    def _add_tokens_in(self, name: str, text: str) -> None:
        for token in filter(_looks_generated, _TOKEN.findall(text)):
            if not any(token in known for known in islice(reversed(self.values), _LATEST)):
                self.values.setdefault(token, name)


def _weight(text: str) -> int:
    return 1 + len(text) // _USUAL_LENGTH


def _basic_authorization(name: str, user_and_password: str) -> dict[str, str]:
    encoded = base64.b64encode(user_and_password.encode("utf-8", "surrogateescape")).decode()
    return {f"Basic {encoded}": f"Basic {label(name)}"}


def _is_secret(name: str, value: str) -> bool:
    if not has_secret_name(name) or _NAMES_A_SETTING.search(name):
        return False
    return not (_SWITCH.fullmatch(value) or _is_location(value))


def _is_location(value: str) -> bool:
    if _URL.match(value) or _FILE_NAME.fullmatch(value):
        return True
    # One base64 key in 64 starts with a slash.
    return bool(_PATH.fullmatch(value)) and (not _looks_generated(value) or os.path.exists(value))


def _looks_generated(text: str) -> bool:
    """Whether it changes between letters, capitals and digits more often than a name would."""
    if _UUID.search(text):
        return True
    words = re.findall(r"[A-Za-z0-9+]{12,}", text)
    # A long stretch with a digit in it is no name either, however it was made.
    if any(len(word) >= 20 and not word.isalpha() for word in words):
        return True
    return any(len(_CHANGE_OF_KIND.findall(word)) >= 4 for word in words)
