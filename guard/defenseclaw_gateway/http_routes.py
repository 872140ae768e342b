"""The HTTP routes: health for anyone on this machine, and diagnostics behind the gateway's own token."""

import hmac
import re

import msgspec
from aiohttp import web
from aiohttp.typedefs import Handler

from defenseclaw_engine import __version__
from defenseclaw_engine.agents.catalog import report
from defenseclaw_engine.model.binding_id import BindingId
from defenseclaw_engine.model.vocabulary import SCHEMA_SHA256, SCHEMA_VERSION
from defenseclaw_gateway.context import GatewayContext

_LOOPBACK_HOST = re.compile(r"(?:127\.0\.0\.1|localhost|\[::1\])(?::\d+)?", re.IGNORECASE)
_PROMETHEUS_TEXT = {"Content-Type": "text/plain; version=0.0.4"}


def _refusal(status: int, message: str) -> web.Response:
    return web.json_response({"error": message}, status=status)


def build_app(context: GatewayContext, gateway_token: bytes) -> web.Application:
    @web.middleware
    async def check_caller(request: web.Request, handler: Handler) -> web.StreamResponse:
        # A web page can reach loopback too, directly or by rebinding its own name.
        if "Origin" in request.headers or not _LOOPBACK_HOST.fullmatch(request.headers.get("Host", "")):
            return _refusal(403, "only local, non-browser requests are served")
        offered = request.headers.get("Authorization", "").encode(errors="replace")
        if request.path != "/health" and not hmac.compare_digest(offered, b"Bearer " + gateway_token):
            return _refusal(401, "send `Authorization: Bearer` with the content of gateway.token")
        return await handler(request)

    async def health(_: web.Request) -> web.Response:
        acp = context.policy.config.acp
        summary = {
            "enabled": acp.enabled,
            "mode": acp.assigned_mode(BindingId("", "")),
            "schema_version": SCHEMA_VERSION,
            "schema_sha256": SCHEMA_SHA256,
            "configured_clients": len(acp.clients),
            "configured_agents": len(acp.agents),
            "scoped_token_ready": context.credentials.ready,
        }
        status = "degraded" if context.recorder.error else "ok"
        return web.json_response({"status": status, "version": __version__, "acp": summary})

    async def catalog(_: web.Request) -> web.Response:
        return web.json_response(report())

    async def profiles(_: web.Request) -> web.Response:
        return web.json_response(context.policy.config.acp.model_dump(mode="json"))

    async def metrics(_: web.Request) -> web.Response:
        context.recorder.flush()
        return web.Response(body=context.recorder.metrics.render(), headers=_PROMETHEUS_TEXT)

    async def stop_session(request: web.Request) -> web.Response:
        try:
            key = msgspec.json.decode(await request.read(), type=tuple[str, str, str, str])
        except ValueError:
            return _refusal(400, "send a JSON list of the session's id, client, agent and principal")
        stopped = [guard.interrupt(*key) for guard in context.guards]
        return web.json_response({"stopped": True}) if any(stopped) else _refusal(404, "that session is not in a turn")

    app = web.Application(middlewares=[check_caller])
    routes = {"/health": health, "/v1/acp/catalog": catalog, "/v1/acp/profiles": profiles, "/metrics": metrics}
    app.add_routes(web.get(path, handler) for path, handler in routes.items())
    app.router.add_post("/v1/sessions/stop", stop_session)
    return app
