"""Projects whose dependencies lie beside them as archives, so that installing needs no network."""

import io
import json
import tarfile
import zipfile

PACKAGES = 8
MODULES = 12


def node_project():
    files, dependencies = {}, {}
    for number in range(PACKAGES):
        name = f"part{number}"
        files[f"archives/{name}.tgz"] = _npm_archive(name)
        dependencies[name] = f"file:archives/{name}.tgz"
    files["package.json"] = json.dumps({"name": "shop", "version": "1.0.0", "dependencies": dependencies})
    return files


def python_project():
    names = [f"part{number}" for number in range(PACKAGES)]
    files = {f"archives/{name}-1-py3-none-any.whl": _wheel(name) for name in names}
    files["pyproject.toml"] = f"""
[project]
name = "shop"
version = "1"
requires-python = ">=3.11"
dependencies = {json.dumps(names)}

[tool.uv]
no-index = true
find-links = ["archives"]
"""
    return files


def _npm_archive(name):
    files = {
        "package.json": json.dumps({"name": name, "version": "1.0.0", "bin": {name: "cli.js"}}),
        "cli.js": f"#!/usr/bin/env node\nconsole.log('{name} ran')\n",
        # Published packages often carry their authors' settings.
        ".vscode/settings.json": "{}",
        ".idea/modules.xml": "<project/>",
        ".husky/pre-commit": "npm test",
    }
    for number in range(MODULES):
        files[f"lib/{number % 3}/deep/{number}.js"] = f"exports.id = '{name} {number}'\n"
    buffer = io.BytesIO()
    with tarfile.open(fileobj=buffer, mode="w:gz") as archive:
        for path, text in files.items():
            member = tarfile.TarInfo(f"package/{path}")
            member.size = len(text)
            archive.addfile(member, io.BytesIO(text.encode()))
    return buffer.getvalue()


def _wheel(name):
    about = f"{name}-1.dist-info"
    files = {
        f"{name}/__init__.py": f"def main():\n    print('{name} ran')\n",
        f"{about}/METADATA": f"Metadata-Version: 2.1\nName: {name}\nVersion: 1\n",
        f"{about}/WHEEL": "Wheel-Version: 1.0\nRoot-Is-Purelib: true\nTag: py3-none-any\n",
        f"{about}/entry_points.txt": f"[console_scripts]\n{name} = {name}:main\n",
    }
    for number in range(MODULES):
        files[f"{name}/group{number % 3}/deep/module{number}.py"] = f"ID = '{name} {number}'\n"
    files[f"{about}/RECORD"] = "".join(f"{path},,\n" for path in [*files, f"{about}/RECORD"])
    buffer = io.BytesIO()
    with zipfile.ZipFile(buffer, "w") as archive:
        for path, text in files.items():
            archive.writestr(path, text)
    return buffer.getvalue()
