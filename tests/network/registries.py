"""The package `price` for Python, npm, Go and Cargo, as the files that their registries would serve."""

import hashlib
import io
import json
import tarfile
import zipfile
from base64 import b64encode

REGISTRY, FILES = "https://registry.example.test", "https://files.example.test"
SETTINGS = {
    "PIP_INDEX_URL": f"{REGISTRY}/simple",
    "PIP_CONFIG_FILE": "/dev/null",
    "UV_DEFAULT_INDEX": f"{REGISTRY}/simple",
    "npm_config_registry": f"{REGISTRY}/npm/",
    "pnpm_config_registry": f"{REGISTRY}/npm/",
    "GOPROXY": f"{REGISTRY}/go",
    "GOSUMDB": "off",
    "GOFLAGS": "-modcacherw",
    "CARGO_REGISTRIES_MOCK_INDEX": f"sparse+{REGISTRY}/cargo/",
}


def publish(folder):
    for name, content in {"hello": "hello\n", **_python(), **_npm(), **_go(), **_cargo()}.items():
        file = folder / name
        file.parent.mkdir(parents=True, exist_ok=True)
        file.write_bytes(content.encode() if isinstance(content, str) else content)


def _python():
    wheel = "price-1.0.0-py3-none-any.whl"
    files = {
        "price.py": "TOTAL = 42\n",
        "price-1.0.0.dist-info/METADATA": "Metadata-Version: 2.1\nName: price\nVersion: 1.0.0\n",
        "price-1.0.0.dist-info/WHEEL": "Wheel-Version: 1.0\nRoot-Is-Purelib: true\nTag: py3-none-any\n",
        "price-1.0.0.dist-info/RECORD": "price.py,,\n",
    }
    return {wheel: _zip(files), "simple/price/index.html": f'<!DOCTYPE html><a href="{FILES}/{wheel}">{wheel}</a>'}


def _npm():
    manifest = {"name": "price", "version": "1.0.0"}
    archive = _tar({"package/package.json": json.dumps(manifest), "package/index.js": "exports.total = 42"})
    integrity = "sha512-" + b64encode(hashlib.sha512(archive).digest()).decode()
    versions = {"1.0.0": manifest | {"dist": {"tarball": f"{FILES}/price.tgz", "integrity": integrity}}}
    times = {"1.0.0": "2020-01-01T00:00:00Z"}
    listing = {"name": "price", "dist-tags": {"latest": "1.0.0"}, "versions": versions, "time": times}
    return {"price.tgz": archive, "npm/price": json.dumps(listing)}


def _go():
    version = "go/example.test/price/@v/v1.0.0"
    archive = _zip({"example.test/price@v1.0.0/price.go": "package price\nconst Total = 42\n"})
    return {
        f"{version}.info": '{"Version": "v1.0.0"}',
        f"{version}.mod": "module example.test/price\n",
        f"{version}.zip": archive,
    }


def _cargo():
    manifest = '[package]\nname = "price"\nversion = "1.0.0"\n'
    archive = _tar({"price-1.0.0/Cargo.toml": manifest, "price-1.0.0/src/lib.rs": ""})
    entry = {"name": "price", "vers": "1.0.0", "deps": [], "features": {}, "cksum": hashlib.sha256(archive).hexdigest()}
    return {
        "cargo/config.json": json.dumps({"dl": f"{FILES}/crates"}),
        "cargo/pr/ic/price": json.dumps(entry),
        "crates/price/1.0.0/download": archive,
    }


def _zip(files):
    buffer = io.BytesIO()
    with zipfile.ZipFile(buffer, "w") as archive:
        for name, text in files.items():
            archive.writestr(name, text)
    return buffer.getvalue()


def _tar(files):
    buffer = io.BytesIO()
    with tarfile.open(fileobj=buffer, mode="w:gz") as archive:
        for name, text in files.items():
            member = tarfile.TarInfo(name)
            member.size = len(text)
            archive.addfile(member, io.BytesIO(text.encode()))
    return buffer.getvalue()
