"""GET /metrics, for Prometheus."""

import hmac

from flask import Blueprint, Response, request

from bot.core.app import App


def metrics_route(app: App) -> Blueprint:
    routes = Blueprint("metrics", __name__)

    @routes.get("/metrics")
    def metrics() -> Response:
        if not (token := app.config.get("FRONTDESK_METRICS_TOKEN")):
            return Response("Not found.\n", 404, mimetype="text/plain")
        scheme, _, given = request.headers.get("Authorization", "").partition(" ")
        if scheme.lower() != "bearer" or not hmac.compare_digest(given.strip().encode(), token.encode()):
            text = "Send FRONTDESK_METRICS_TOKEN as a bearer token.\n"
            return Response(text, 401, {"WWW-Authenticate": "Bearer"}, mimetype="text/plain")

        from prometheus_client.exposition import CONTENT_TYPE_PLAIN_0_0_4, generate_latest

        from bot.telemetry.collector import MetricsCollector

        body = generate_latest(MetricsCollector(app))
        return Response(body, headers={"Cache-Control": "no-store"}, content_type=CONTENT_TYPE_PLAIN_0_0_4)

    return routes
