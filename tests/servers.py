"""A real Oxigraph server on loopback, and a proxy in front of it that can misbehave."""

import json
import shutil
import socket
import subprocess
import sysconfig
import time
from contextlib import contextmanager, suppress
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from threading import Event, Thread
from urllib.parse import parse_qs

import urllib3


def free_port():
    with socket.create_server(("127.0.0.1", 0)) as listener:
        return listener.getsockname()[1]


class Oxigraph:
    def __init__(self, root):
        self.root, self.url = root, f"{root}/query"

    def load(self, content):
        self._post("store", content, "application/trig")

    def update(self, text):
        self._post("update", text.encode(), "application/sparql-update")

    def _post(self, path, body, media_type):
        headers = {"Content-Type": media_type}
        response = urllib3.request("POST", f"{self.root}/{path}", body=body, headers=headers)
        assert response.status < 300, response.data


@contextmanager
def oxigraph_with(*contents):
    """Each content is TriG."""
    program, port = shutil.which("oxigraph", path=sysconfig.get_path("scripts")), free_port()
    command = [program, "serve", "--bind", f"127.0.0.1:{port}"]
    with subprocess.Popen(command, stderr=subprocess.DEVNULL) as process:
        try:
            while process.poll() is None:
                with suppress(ConnectionError), socket.create_connection(("127.0.0.1", port)):
                    break
                time.sleep(0.01)
            server = Oxigraph(f"http://127.0.0.1:{port}")
            for content in contents:
                server.load(content)
            yield server
        finally:
            process.kill()


class Proxy(ThreadingHTTPServer):
    """`behaviour(exchange)` sends the reply, given the real server's in `exchange.body`."""

    daemon_threads, block_on_close = True, False

    def __init__(self, upstream):
        super().__init__(("127.0.0.1", 0), Exchange)
        self.upstream, self.url = upstream, f"http://127.0.0.1:{self.server_port}/sparql"
        self.behaviour, self.queries, self.clients, self.ended = Exchange.send, [], set(), Event()

    def handle_error(self, *_):
        """A client that has given up is no error."""


class Exchange(BaseHTTPRequestHandler):
    protocol_version, disable_nagle_algorithm = "HTTP/1.1", True

    def do_POST(self):
        form = self.rfile.read(int(self.headers["Content-Length"]))
        (self.query,) = parse_qs(form.decode())["query"]
        self.server.queries.append(self.query)
        self.server.clients.add(self.client_address)
        headers = {name: self.headers[name] for name in ("Accept", "Content-Type")}
        real = urllib3.request("POST", self.server.upstream, body=form, headers=headers)
        self.status, self.body, self.type = real.status, real.data, real.headers["Content-Type"]
        self.server.behaviour(self)

    def send(self, body=None, status=None, headers=()):
        body = self.body if body is None else body
        self.send_response_only(status or self.status)
        standard = {"Content-Type": self.type, "Content-Length": len(body)}
        for name, value in (standard | dict(headers)).items():
            if value is not None:
                self.send_header(name, value)
        self.end_headers()
        self.wfile.write(body)

    def send_rows(self, change):
        """With `change` applied to the list of a result's rows, or of a graph's lines."""
        if "json" not in self.type:
            return self.send(b"".join(change(self.body.splitlines(keepends=True))))
        result = json.loads(self.body)
        result["results"]["bindings"] = change(result["results"]["bindings"])
        return self.send(json.dumps(result).encode())

    def log_message(self, *_):
        pass


@contextmanager
def proxy_for(server):
    with Proxy(server.url) as proxy:
        Thread(target=proxy.serve_forever, args=(0.01,), daemon=True).start()
        try:
            yield proxy
        finally:
            proxy.ended.set()
            proxy.shutdown()
