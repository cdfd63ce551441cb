"""A loopback proxy that lets a test step in between Watchdesk and one of the test's own servers."""

import threading
from contextlib import closing, contextmanager, suppress
from http.client import HTTPConnection
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from urllib.parse import urlsplit

from support.programs import PATIENCE

OWN_HEADERS = {"connection", "content-length", "transfer-encoding"}


class Relay(ThreadingHTTPServer):
    """`hooks[path]` handles the POSTs to a path. It is given a function that passes the request on, and returns
    what that returned, or None to hang up. `posts` holds every POST's path and body, and `headers` its headers."""

    request_queue_size = 128

    def __init__(self, target, tls=None):
        super().__init__(("127.0.0.1", 0), Handler)
        self.target = urlsplit(target).netloc
        self.url = f"{'https' if tls else 'http'}://127.0.0.1:{self.server_port}"
        if tls:
            self.socket = tls.wrap_socket(self.socket, server_side=True)
        self.headers = []
        self.hooks = {}
        self.posts = []


class Handler(BaseHTTPRequestHandler):
    def relay(self):
        body = self.rfile.read(int(self.headers.get("content-length", 0)))

        def pass_on():
            with closing(HTTPConnection(self.server.target, timeout=PATIENCE)) as connection:
                connection.request(self.command, self.path, body, dict(self.headers))
                answer = connection.getresponse()
                return answer.status, answer.getheaders(), answer.read()

        hook = None
        if self.command == "POST":
            self.server.posts.append((self.path, body))
            self.server.headers.append(self.headers)
            hook = self.server.hooks.get(self.path)
        if answer := hook(pass_on) if hook else pass_on():
            with suppress(ConnectionError):
                self.reply(*answer)

    def reply(self, status, headers, body):
        self.send_response_only(status)
        for name, value in headers:
            if name.lower() not in OWN_HEADERS:
                self.send_header(name, value)
        self.send_header("content-length", str(len(body)))
        self.end_headers()
        self.wfile.write(body)

    do_GET = do_POST = relay


@contextmanager
def relay_to(target, tls=None):
    with Relay(target, tls) as relay:
        threading.Thread(target=relay.serve_forever, daemon=True).start()
        try:
            yield relay
        finally:
            relay.shutdown()
