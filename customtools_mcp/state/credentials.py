"""Where credentials are kept: dotenv files and the system keyring."""

import io
import json
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from functools import lru_cache
from pathlib import Path
from types import ModuleType

from customtools_mcp import NAME
from customtools_mcp.failures import Refusal


def read_dotenv(file: str) -> Mapping[str, str | None]:
    try:
        return _parse_dotenv(Path(file).read_bytes())
    except FileNotFoundError:
        return {}
    except (OSError, UnicodeError) as error:
        raise Refusal(f"{file} can't be read: {getattr(error, 'strerror', 'it is not UTF-8')}") from None


@lru_cache(maxsize=32)
def _parse_dotenv(content: bytes) -> Mapping[str, str | None]:
    from dotenv import dotenv_values

    text = io.StringIO(content.decode(json.detect_encoding(content)), newline=None)
    return dotenv_values(stream=text, interpolate=False)


def from_keyring(ref: str) -> str | None:
    with _keyring() as keyring:
        value: str | None = keyring.get_password(NAME, ref)
        return value


def store_in_keyring(ref: str, value: str) -> None:
    with _keyring() as keyring:
        keyring.set_password(NAME, ref, value)


def delete_from_keyring(ref: str) -> None:
    if from_keyring(ref) is None:
        raise Refusal(f"the system keyring holds no {ref}")
    with _keyring() as keyring:
        keyring.delete_password(NAME, ref)


@contextmanager
def _keyring() -> Iterator[ModuleType]:
    import keyring

    try:
        yield keyring
    except keyring.errors.NoKeyringError:
        raise Refusal("this system has no keyring; use the environment or a `credentialsFile`") from None
    except Exception as error:  # Each back end raises its own kinds.
        raise Refusal(f"the system keyring can't be used: {error}") from None
