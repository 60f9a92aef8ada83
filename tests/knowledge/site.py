"""A web server on loopback that stands in for every host on the internet."""

import socket
import threading
from contextlib import contextmanager, suppress
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

from knowledge import fetching

PUBLIC = "93.184.216.34"
"""Never dialled: `serving` sends every connection to its own server."""


class Site:
    def __init__(self):
        self.routes = {}
        """By path: a page, a (status, headers, body), or a function that answers by itself."""
        self.requests = []
        self.dialled = []
        self.addresses = {}
        self.headers = None

    def redirect(self, path, location):
        self.routes[path] = (302, {"Location": location}, b"")


@contextmanager
def serving(monkeypatch, tls=None):
    site = Site()

    class Handler(BaseHTTPRequestHandler):
        def do_GET(self):
            site.requests.append(self.headers["Host"] + self.path)
            site.headers = self.headers
            route = site.routes.get(self.path, (404, {}, b""))
            with suppress(OSError):
                if callable(route):
                    return route(self)
                page = isinstance(route, str)
                status, headers, body = (
                    (200, {"Content-Type": "text/html"}, route.encode()) if page else route
                )
                self.send_response(status)
                for name, value in headers.items():
                    self.send_header(name, value)
                self.end_headers()
                self.wfile.write(body)
            return None

        def log_message(self, *arguments):
            pass

    server = ThreadingHTTPServer(("127.0.0.1", 0), Handler)
    if tls:
        server.socket = tls.wrap_socket(server.socket, server_side=True)
    connect = socket.create_connection

    def dial(address, timeout):
        site.dialled.append(address)
        return connect(server.server_address, timeout)

    monkeypatch.setattr(socket, "create_connection", dial)
    monkeypatch.setattr(fetching, "resolve_host", lambda host, port: site.addresses.get(host, [PUBLIC]))
    threading.Thread(target=server.serve_forever, args=[0.005], daemon=True).start()
    try:
        yield site
    finally:
        server.shutdown()
        server.server_close()
