"""A model that the test plays: a client's request waits until the test says what to call next."""

import itertools
import json
import queue
import threading
from contextlib import suppress
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

PATIENCE_SECONDS = 100


class Model:
    def __init__(self, provider, listener):
        self.url = f"http://127.0.0.1:{listener.getsockname()[1]}"
        # What the client sent first, and last.
        self.first_request = self.request = None
        self._provider = provider
        self._requests = queue.Queue()
        self._answers = queue.Queue()
        self._ids = itertools.count(1)
        self._server = ThreadingHTTPServer(listener.getsockname(), _Handler, bind_and_activate=False)
        self._server.socket.close()
        self._server.socket = listener
        self._server.answer = self._answer
        threading.Thread(target=self._server.serve_forever, args=[0.05], daemon=True).start()

    @property
    def tools(self):
        """This server's tools in the latest request, under their own names."""
        return self.tools_in(self.request)

    def tools_in(self, request):
        prefix = self._provider.prefix
        offered = self._provider.tools(request)
        return {name.removeprefix(prefix): tool for name, tool in offered.items() if name.startswith(prefix)}

    def call(self, tool, /, **arguments):
        call_id = f"call_{next(self._ids)}"
        self._answers.put(self._provider.call(call_id, self.tools[tool].address, arguments))
        self.wait_for_turn()
        return self._provider.shown(self.request, call_id)

    def wait_for_turn(self):
        request = self._requests.get(timeout=PATIENCE_SECONDS)
        assert not isinstance(request, str), f"the client ended:\n{request}"
        self.request = request
        self.first_request = self.first_request or request

    def client_ended(self, log):
        self._requests.put(log)

    def finish(self):
        self._answers.put(self._provider.say("Done."))

    def close(self):
        self._server.shutdown()
        self._server.server_close()

    def _answer(self, request):
        if not self._provider.tools(request):  # An errand of the client's own, such as finding a title.
            return self._provider.say("Nothing.")
        self._requests.put(request)
        return self._answers.get()


class _Handler(BaseHTTPRequestHandler):
    def do_POST(self):
        request = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
        if "count_tokens" in self.path or "countTokens" in self.path:
            self.send_error(404)  # Clients then make their own estimate.
            return
        events = self.server.answer(request).encode()
        with suppress(ConnectionError):
            self.send_response(200)
            self.send_header("Content-Type", "text/event-stream")
            self.send_header("Content-Length", str(len(events)))
            self.end_headers()
            self.wfile.write(events)

    def log_message(self, *_):
        pass
