"""The real `ui` command."""

import subprocess

import psutil

from tests.support.project import COMMAND


class Ui:
    def __init__(self, project):
        self._project = project

    def start(self, *arguments):
        """Gives the link that it prints."""
        project = self._project
        project.config.touch()
        argv = [*COMMAND, "ui", "--no-open", *map(str, arguments)]
        options = {"cwd": project.workspace, "env": project.environment(), "stdout": subprocess.PIPE, "text": True}
        self._process = project.enter_context(subprocess.Popen(argv, **options))
        project.callback(self._process.kill)  # A test may leave it suspended.
        return self._process.stdout.readline().strip()

    @property
    def process(self):
        return psutil.Process(self._process.pid)

    def stop(self):
        self._process.kill()
        self._process.wait()
