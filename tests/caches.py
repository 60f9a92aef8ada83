"""Work that a server does once, but every test would do again. Each result is the real one, only kept."""

import functools
import os

import httpcore2
from flask import Flask
from jinja2 import FileSystemBytecodeCache
from sqlalchemy import Engine, event
from sqlalchemy.engine.default import DefaultDialect
from werkzeug.routing import Map


def keep_statements(patch):
    """SQLAlchemy keeps compiled statements by engine and by dialect object, and each test has new ones."""
    compiled = {}
    patch.setattr(DefaultDialect, "__eq__", lambda one, other: type(one) is type(other))
    patch.setattr(DefaultDialect, "__hash__", lambda dialect: hash(dialect.name))
    event.listen(Engine, "engine_connect", lambda opened: opened.execution_options(compiled_cache=compiled))


class _Routes(Map):
    """Compiles a route only for the first app that has it. The views stay each app's own."""

    def __init__(self):
        super().__init__()
        self._known = set()

    def add(self, rule):
        if (key := (rule.rule, rule.endpoint, frozenset(rule.methods))) not in self._known:
            self._known.add(key)
            super().add(rule)


def keep_routes_and_templates(patch, folder):
    routes = _Routes()

    class Precompiled(Flask):
        jinja_options = Flask.jinja_options | {"bytecode_cache": FileSystemBytecodeCache(folder)}
        url_map_class = staticmethod(lambda **_: routes)

    patch.setattr("bot.web.Flask", Precompiled)


def keep_passage_vectors(patch):
    """Most tests load the same few documents."""
    from knowledge.passage_vectors import Encoder

    encode = functools.cache(Encoder.encode)
    patch.setattr(Encoder, "encode", lambda encoder, texts: encode(encoder, tuple(texts)).copy())


def keep_certificates(patch):
    """Each client of a model's SDK would read all the system's certificates."""
    make, made = httpcore2.default_ssl_context, {}

    def kept(**options):
        key = os.environ.get("SSL_CERT_FILE"), *options.items()
        return made.get(key) or made.setdefault(key, make(**options))

    patch.setattr(httpcore2, "default_ssl_context", kept)
