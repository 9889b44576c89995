"""A keyring that keeps made-up secrets in a scratch folder."""

_BACKEND = """
import pathlib, keyring.backend

class Keyring(keyring.backend.KeyringBackend):
    priority = 1

    def _file(self, service, name):
        return pathlib.Path(__file__).with_name(f"{service}.{name}")

    def get_password(self, service, name):
        return self._file(service, name).read_text() if self._file(service, name).exists() else None

    def set_password(self, service, name, value):
        self._file(service, name).write_text(value)

    def delete_password(self, service, name):
        self._file(service, name).unlink()
"""


def scratch_keyring(folder):
    """Gives the variables that make a process use it."""
    (folder / "file_keyring.py").write_text(_BACKEND)
    return {"PYTHONPATH": str(folder), "PYTHON_KEYRING_BACKEND": "file_keyring.Keyring"}
