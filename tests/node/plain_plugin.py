"""A plugin that runs nothing, and is as unforgiving as interLink's own: a repeated create makes a second job, and a
delete of an unknown pod drops the connection. It shares no code with podpath.

Its journal stands in for the batch system, and so outlives it. As a program: `plain_plugin.py SOCKET JOURNAL`.
"""

import json
import sys
import time
from contextlib import suppress
from http.server import BaseHTTPRequestHandler
from pathlib import Path
from socketserver import ThreadingUnixStreamServer


class PlainPlugin(ThreadingUnixStreamServer):
    """A pod's annotations script it: `seconds` that it runs, its `exit` code, and `lag` before create answers."""

    daemon_threads = True
    request_queue_size = 128

    def __init__(self, socket, journal):
        Path(socket).unlink(missing_ok=True)
        super().__init__(str(socket), Handler)
        self.journal = Path(journal)
        self.entries = read_journal(self.journal)
        self.requests = {}
        self.ping = {"status": "ok"}
        self.log = "one\ntwo\nthree\n"
        self.log_requests = []
        self.overrides = {}
        """By route: a function from the request's body to a status and a reply, or to None for the usual ones."""

    def note(self, entry):
        with self.journal.open("a") as file:
            file.write(json.dumps(entry) + "\n")
        self.entries.append(entry)

    def count(self, action, pod):
        return sum((entry["action"], entry["uid"]) == (action, pod["metadata"]["uid"]) for entry in self.entries)

    def job(self, pod):
        last = next((entry for entry in reversed(self.entries) if entry["uid"] == pod["metadata"]["uid"]), None)
        return last if last and last["action"] == "create" else None

    def create(self, body):
        metadata = body["pod"]["metadata"]
        script = metadata.get("annotations", {})
        self.requests[metadata["uid"]] = body
        ends = time.time() + float(script.get("seconds", 0))
        job = {"action": "create", "uid": metadata["uid"], "ends": ends, "exit": int(script.get("exit", 0))}
        self.note(job)
        time.sleep(float(script.get("lag", 0)))
        return 200, {"PodUID": metadata["uid"], "PodJID": str(self.entries.index(job) + 1)}

    def status(self, pods):
        return 200, [self.report(pod) for pod in pods] if pods else self.ping

    def report(self, pod):
        job, metadata = self.job(pod), pod["metadata"]
        ended = job and time.time() >= job["ends"]
        state = (
            {"terminated": {"exitCode": job["exit"], "startedAt": None}} if ended else {"running": {}} if job else {}
        )
        containers = [{"name": container["name"], "state": state} for container in pod["spec"]["containers"]]
        return {"name": metadata["name"], "UID": metadata["uid"], "containers": containers, "initContainers": None}

    def delete(self, pod):
        if not self.job(pod):
            raise ConnectionAbortedError
        self.note({"action": "delete", "uid": pod["metadata"]["uid"]})
        return 200, "deleted"

    def logs(self, request):
        self.log_requests.append(request)
        return 200, self.log


class Handler(BaseHTTPRequestHandler):
    def handle_one_request(self):
        with suppress(ConnectionError, json.JSONDecodeError):  # a killed node leaves requests half sent
            super().handle_one_request()

    def do_GET(self):
        self.answer({"/status": self.server.status, "/getLogs": self.server.logs})

    def do_POST(self):
        self.answer({"/create": self.server.create, "/delete": self.server.delete})

    def answer(self, routes):
        body = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
        override = self.server.overrides.get(self.path)
        status, reply = (override and override(body)) or routes[self.path](body)
        content = (reply if isinstance(reply, str) else json.dumps(reply)).encode()
        self.send_response(status)
        self.send_header("Content-Length", str(len(content)))
        self.end_headers()
        self.wfile.write(content)

    def log_message(self, *_):
        """Says nothing."""


def read_journal(path):
    return [json.loads(line) for line in path.read_text().splitlines()] if path.exists() else []


if __name__ == "__main__":
    PlainPlugin(*sys.argv[1:]).serve_forever()
