"""The base of every stand-in: a keep-alive HTTP server on a free loopback port."""

import contextlib
import json
import socket
import threading
import time
import traceback
from collections.abc import Iterator
from dataclasses import dataclass, field
from email.message import Message
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from urllib.parse import parse_qsl, urlsplit

from tests.waiting import PATIENCE


@dataclass
class HttpRequest:
    method: str
    path: str
    query: dict[str, str]
    headers: Message  # looked up in any case
    body: bytes

    def json(self):
        return json.loads(self.body)

    def form(self):
        return dict(parse_qsl(self.body.decode(), keep_blank_values=True))


@dataclass
class HttpResponse:
    status: int = 200
    body: bytes | Iterator[bytes] = b""  # an iterator is sent in chunks, as it yields them
    content_type: str = "application/json"
    headers: dict[str, str] = field(default_factory=dict)


def json_response(value, status=200, headers=None):
    return HttpResponse(status, json.dumps(value).encode(), headers=headers or {})


class Standin:
    """Subclass it, write `handle`, and use it in a `with` block (or call `start` and `close`)."""

    def __init__(self):
        self.received: list[HttpRequest] = []  # every request, refused ones too
        self.connections = 0
        self.closing = threading.Event()  # wait on this instead of sleeping, so that tests end at once
        self._changed = threading.Condition()
        self._crashes = []
        self._sockets = set()

    def handle(self, request: HttpRequest) -> HttpResponse | None:
        """Runs on the connection's own thread. None drops the connection without an answer."""
        raise NotImplementedError

    def start(self, tls=None):
        self._server = _Server(("127.0.0.1", 0), _Handler)
        self._server.standin = self
        if tls:
            self._server.socket = tls.wrap_socket(self._server.socket, server_side=True)
        self.url = f"http{'s' if tls else ''}://127.0.0.1:{self._server.server_port}"
        threading.Thread(target=self._server.serve_forever, args=(0.02,), daemon=True).start()
        return self

    def close(self):
        self.closing.set()
        with contextlib.suppress(OSError):  # on Linux this wakes the server, which otherwise polls
            self._server.socket.shutdown(socket.SHUT_RDWR)
        self._server.shutdown()
        self._server.server_close()
        for connection in list(self._sockets):
            with contextlib.suppress(OSError):
                connection.shutdown(socket.SHUT_RDWR)
        assert not self._crashes, "The stand-in itself failed:\n" + "\n".join(self._crashes)

    def __enter__(self):
        return self.start()

    def __exit__(self, *_):
        self.close()

    def wait_for(self, condition, timeout=PATIENCE):
        """The first truthy value of `condition()`, which is tried again after every request."""
        deadline = time.monotonic() + timeout
        with self._changed:
            while not (value := condition()):
                if time.monotonic() > deadline:
                    last = [f"{each.method} {each.path}" for each in self.received[-5:]]
                    raise AssertionError(
                        f"{type(self).__name__} waited {timeout} s in vain. Last requests: {last}"
                    )
                self._changed.wait(0.1)
        return value

    def _answer(self, request):
        self.received.append(request)
        try:
            return self.handle(request)
        except Exception:
            self._crashes.append(traceback.format_exc())
            return HttpResponse(500, b"The stand-in failed.", "text/plain")
        finally:
            with self._changed:
                self._changed.notify_all()


class _Server(ThreadingHTTPServer):
    request_queue_size = 128


class _Handler(BaseHTTPRequestHandler):
    protocol_version = "HTTP/1.1"
    disable_nagle_algorithm = True  # otherwise each keep-alive answer waits 40 ms for an acknowledgement

    def handle(self):
        standin = self.server.standin
        standin.connections += 1
        standin._sockets.add(self.connection)
        with contextlib.suppress(OSError):  # clients may hang up
            super().handle()
        standin._sockets.discard(self.connection)

    def respond(self):
        address = urlsplit(self.path)
        query = dict(parse_qsl(address.query, keep_blank_values=True))
        request = HttpRequest(self.command, address.path, query, self.headers, self.read_body())
        response = self.server.standin._answer(request)
        if response is None:
            self.close_connection = True
            return
        self.send_response(response.status)
        self.send_header("Content-Type", response.content_type)
        is_whole = isinstance(response.body, bytes)
        if is_whole:
            self.send_header("Content-Length", str(len(response.body)))
        else:
            self.send_header("Transfer-Encoding", "chunked")
        for name, value in response.headers.items():
            self.send_header(name, value)
        self.end_headers()
        if not is_whole:
            for chunk in response.body:
                self.wfile.write(b"%x\r\n%b\r\n" % (len(chunk), chunk))
            self.wfile.write(b"0\r\n\r\n")
        elif self.command != "HEAD":
            self.wfile.write(response.body)

    do_GET = do_POST = do_PUT = do_PATCH = do_DELETE = do_HEAD = do_PROPFIND = do_REPORT = respond

    def read_body(self):
        if self.headers.get("Transfer-Encoding", "").lower() != "chunked":
            body = self.rfile.read(length := int(self.headers.get("Content-Length", 0)))
            if len(body) < length:
                raise ConnectionResetError  # the client was killed in mid-request, which no server acts on
            return body
        body = b""
        while size := int(self.rfile.readline().split(b";")[0], 16):
            body += self.rfile.read(size)
            self.rfile.readline()
        self.rfile.readline()
        return body

    def log_message(self, *_):
        pass
