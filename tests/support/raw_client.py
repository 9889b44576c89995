"""A JSON-RPC client for a stdio server, with no SDK between the test and the wire."""

import itertools
import json
import subprocess
import threading

from tests.support.waiting import eventually

LEGACY, MODERN = "2025-11-25", "2026-07-28"


class Reply(dict):
    """The result of a call."""

    @property
    def text(self):
        """The first block, after any notes."""
        return self["content"][0]["text"].split("\n", self._note_lines)[-1]

    @property
    def notes(self):
        first, *others = (block.get("text", "") for block in self["content"])
        lines = [*first.split("\n")[: self._note_lines], *others]
        return "\n".join(lines).removesuffix("\n[stdout]").removesuffix("\n[output]")

    @property
    def _note_lines(self):
        return self.run.get("noteLines", 0)

    @property
    def run(self):
        return self["_meta"]["customtools/run"]

    @property
    def code(self):
        return self.run["code"]

    @property
    def job_id(self):
        return self.run["jobId"]


class RawClient:
    def __init__(self, argv, *, revision=LEGACY, capabilities=None, **popen_options):
        self.revision = revision
        self.capabilities = capabilities or {}
        self.received = []
        self.batches = []
        self.asked = []
        self.log = ""
        self._replies = {}
        self._ids = itertools.count(1)
        self._writing = threading.Lock()
        pipes = dict.fromkeys(["stdin", "stdout", "stderr"], subprocess.PIPE)
        self.process = subprocess.Popen(argv, **pipes, **popen_options)
        self._readers = [threading.Thread(target=read, daemon=True) for read in (self._read, self._read_log)]
        for reader in self._readers:
            reader.start()

    def _read(self):
        for line in self.process.stdout:
            message = json.loads(line)
            if isinstance(message, list):
                self.batches.append(message)
                continue
            self.received.append(message)
            if "method" not in message:
                self._replies[message["id"]] = message

    def _read_log(self):
        for line in self.process.stderr:
            self.log += line.decode(errors="replace")

    def open(self):
        """The handshake, or what stands for it."""
        if self.revision == MODERN:
            return self.request("server/discover")["result"]
        client = {"name": "raw", "version": "0"}
        params = {"protocolVersion": self.revision, "capabilities": self.capabilities, "clientInfo": client}
        result = self.request("initialize", params)["result"]
        self.notify("notifications/initialized")
        return result

    def write(self, data):
        with self._writing:
            self.process.stdin.write(data)
            self.process.stdin.flush()

    def send(self, message):
        self.write(json.dumps({"jsonrpc": "2.0", **message}).encode() + b"\n")

    def notify(self, method, params=None):
        self.send({"method": method, **({"params": params} if params else {})})

    def start(self, method, params=None):
        """Send a request, and return its id."""
        params = dict(params or {})
        if self.revision == MODERN:
            params["_meta"] = {
                "io.modelcontextprotocol/protocolVersion": MODERN,
                "io.modelcontextprotocol/clientCapabilities": self.capabilities,
                **params.get("_meta", {}),
            }
        request_id = next(self._ids)
        self.send({"id": request_id, "method": method, "params": params})
        return request_id

    def has_reply(self, request_id):
        return request_id in self._replies

    def reply(self, request_id):
        eventually(lambda: self.has_reply(request_id) or not self._readers[0].is_alive(), f"reply {request_id}")
        assert self.has_reply(request_id), f"the server ended without replying:\n{self.log}"
        return self._replies[request_id]

    def request(self, method, params=None):
        return self.reply(self.start(method, params))

    def start_call(self, name, arguments=None, **params):
        return self.start("tools/call", {"name": name, "arguments": arguments or {}, **params})

    def result(self, request_id):
        reply = self.reply(request_id)
        assert "result" in reply, reply
        return Reply(reply["result"])

    def call(self, tool, /, **arguments):
        return self.result(self.start_call(tool, arguments))

    def call_answering(self, tool, answers, /, **arguments):
        """Call, and answer each of the server's questions by its method, in the way of this client's era."""
        seen = len(self.received)
        request_id = self.start_call(tool, arguments)
        while True:
            message = eventually(lambda seen=seen: self.received[seen:], f"reply {request_id}")[0]
            seen += 1
            if "method" in message and "id" in message:
                self.asked.append(message["method"])
                self.send({"id": message["id"], "result": answers[message["method"]]})
            elif message.get("id") == request_id:
                result = self.result(request_id)
                if "inputRequests" not in result:
                    return result
                methods = {name: question["method"] for name, question in result["inputRequests"].items()}
                self.asked += methods.values()
                state = {"requestState": result["requestState"]} if "requestState" in result else {}
                responses = {name: answers[method] for name, method in methods.items()}
                request_id = self.start_call(tool, arguments, inputResponses=responses, **state)

    def listen(self, **others):
        """Subscribe to changes of the tool list, as a client of the modern era does."""
        self.start("subscriptions/listen", {"notifications": {"toolsListChanged": True, **others}})
        eventually(lambda: self.heard("notifications/subscriptions/acknowledged"), "the acknowledgement")

    def cancel(self, request_id):
        self.notify("notifications/cancelled", {"requestId": request_id})

    def tools(self):
        return {tool["name"]: tool for tool in self.request("tools/list")["result"]["tools"]}

    def heard(self, method):
        """The server's notifications and requests of this kind, so far."""
        return [message for message in self.received if message.get("method") == method]

    def close(self):
        try:
            self.process.stdin.close()
            self.process.wait(20)
        except (OSError, subprocess.TimeoutExpired):
            self.process.kill()
            self.process.wait()
        for reader in self._readers:
            reader.join(5)
