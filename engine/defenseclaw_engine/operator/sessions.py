"""Reads a data folder's sessions, and stops a running one."""

import http.client
import json
from contextlib import closing

from defenseclaw_engine.base.data_dir import DataDir
from defenseclaw_engine.base.errors import DefenseClawError
from defenseclaw_engine.base.text import inert
from defenseclaw_engine.base.tokens import read_token
from defenseclaw_engine.events.event import change_event
from defenseclaw_engine.events.reader import EventReader
from defenseclaw_engine.events.sessions import Session, Sessions
from defenseclaw_engine.events.writer import record_changes
from defenseclaw_engine.launch import daemon


def sessions_in(data_dir: DataDir, reader: EventReader | None = None) -> Sessions:
    gateway = daemon.state(data_dir)
    return Sessions(reader or EventReader(data_dir.events), gateway.started_us if gateway else None)


def stop_session(data_dir: DataDir, session: Session) -> str:
    """Returns what was done, in a sentence."""
    if not ((gateway := daemon.state(data_dir)) and _ask_gateway(data_dir, gateway.port, session)):
        raise DefenseClawError(f"session {inert(session.id)} is not in a turn, so there is nothing to stop")
    summary = f"Stopped the running turn of session {inert(session.id)}."
    record_changes(data_dir, [change_event(summary, client=session.client, agent=session.agent)])
    return summary


def _ask_gateway(data_dir: DataDir, port: int, session: Session) -> bool:
    headers = {"Authorization": f"Bearer {read_token(data_dir.gateway_token).decode()}"}
    try:
        with closing(http.client.HTTPConnection("127.0.0.1", port, timeout=5)) as connection:
            connection.request("POST", "/v1/sessions/stop", json.dumps(session.key), headers)
            return connection.getresponse().status == 200
    except (OSError, http.client.HTTPException) as error:
        raise DefenseClawError(f"the gateway did not answer ({error}); stop the agent in its editor") from None
