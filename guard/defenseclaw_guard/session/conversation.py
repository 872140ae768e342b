"""One editor talking to one agent process: its sessions, its open requests and the guard's own."""

import hashlib
import itertools
from collections.abc import Callable, Collection, Iterable
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, Protocol, TypeVar

import msgspec

from defenseclaw_engine.acp.frames import Frame, RequestId
from defenseclaw_engine.agents.adapter import Arrangement
from defenseclaw_engine.agents.catalog import Agent
from defenseclaw_engine.base.errors import DefenseClawError
from defenseclaw_engine.base.json_values import Json, as_text
from defenseclaw_engine.base.paths import absolute
from defenseclaw_engine.base.text import label
from defenseclaw_engine.channel.messages import Allow, Evaluate, GuardSettings
from defenseclaw_engine.checkpoints.messages import Report, Request
from defenseclaw_engine.model.hosts import Standing
from defenseclaw_engine.model.intent import Intent
from defenseclaw_engine.model.project_file import ProjectFile
from defenseclaw_engine.model.verdict import Verdict, Write
from defenseclaw_engine.model.vocabulary import Direction
from defenseclaw_engine.model.workspace import Workspace
from defenseclaw_engine.providers.endpoints import Endpoints
from defenseclaw_engine.sandbox.leftovers import Opened
from defenseclaw_engine.sandbox.openings import Opening
from defenseclaw_engine.sandbox.plan import SandboxPlan
from defenseclaw_guard.session import replies, wording
from defenseclaw_guard.session.lanes import Lane, Task
from defenseclaw_guard.session.outbox import OPPOSITE, TO_AGENT, TO_EDITOR, Outbox
from defenseclaw_guard.session.redaction import Markers

MAX_SESSIONS = 4096
State = TypeVar("State")


class AlreadyReported(DefenseClawError):
    """A refusal that is on the record and in the thread."""


class Host(Protocol):
    """The session's only view of the machine."""

    # The editor joins a terminal's arguments into one shell line, without quoting them.
    joins_arguments: bool
    agent: Agent | None
    # What the user must run for the ssh keys that need a passphrase, if any do.
    unlock_command: Callable[[], str]
    # Each `begin` and `end` gets a report within seconds, and never before this has returned.
    checkpoint: Callable[[Request, Callable[[Report], None]], None] | None

    def workspace(self, folders: list[str]) -> Workspace:
        """With no folders, that of the folder where the guard was started."""

    def project_files(self, folders: list[str], known: list[ProjectFile]) -> list[ProjectFile]:
        """With the texts among `known` that have been replaced."""

    def configured_as(self, host: str, workspaces: Collection[Workspace], server_urls: Iterable[str]) -> Standing:
        """Whether the agent's or a project's settings name this host."""

    def ssh_hosts(self, alias: str) -> frozenset[str]:
        """Where the user's ssh config sends this name, with its jump hosts."""

    def model_endpoints(self, workspaces: Collection[Workspace]) -> Endpoints: ...

    def known_secrets(self, workspaces: Collection[Workspace], *, searches_again: bool) -> set[str]:
        """Of the environment, and of the `.env` files in these folders."""

    def real_paths(self, spelling: str) -> list[str]: ...

    def remember_opening(self, method: str, result: Json) -> None: ...

    def note_unjudged(self, claim: str, *, is_over: bool = False) -> None: ...

    def read_text(self, path: str) -> str: ...

    def write_text(self, path: str, text: str) -> bool: ...

    def exists(self, path: str) -> bool: ...

    def stamp(self, path: str) -> object:
        """Changes whenever the file does."""

    def awake_seconds(self) -> float:
        """A clock that stands still while the machine sleeps."""


class Sandbox(Protocol):
    # Without what is open for a call.
    plan: SandboxPlan
    # What holds for the agent's own process. It lags behind `plan` unless the back end is complete.
    agents_plan: SandboxPlan
    is_complete: bool
    closes_network: bool
    # A program that runs its arguments inside.
    wrapper: Path

    def follow(
        self,
        workspaces: Collection[Workspace],
        allowed: Collection[str],
        denied: Iterable[str],
        policy_files: Collection[str],
        openings: list[Opening],
    ) -> None: ...

    def opening_for(self, writes: Iterable[Write], plan: SandboxPlan) -> Opening: ...

    def sealed_in(self, opening: Opening) -> str:
        """A path that it needs, and that never opens."""

    def why_closed(self, opening: Opening) -> str:
        """Why it cannot be made, if it cannot."""

    def prepare_opening(self, opening: Opening) -> Opened: ...

    def terminal_request(self, request: Json) -> Json:
        """A `terminal/create` request that runs inside."""

    def could_write(self, path: str) -> bool:
        """Whether the user could, outside."""

    def first_missing(self, path: str) -> str:
        """The path, or the topmost folder above it that does not exist."""

    def is_lost(self, path: str) -> bool:
        """Whether the agent cannot read this file only because it is newer than the agent."""

    def runs_outside(self, pid: int) -> bool:
        """Whether the user has such a process."""

    def exists(self, path: str) -> bool: ...

    def is_folder(self, path: str) -> bool: ...

    def make_folder(self, path: str) -> None: ...


class States(dict[type, Any]):
    """Each feature's state, under its class, for as long as the conversation, session or turn that holds this lasts."""

    def of(self, kind: type[State]) -> State:
        if (state := self.get(kind)) is None:
            state = self[kind] = kind()
        return state


@dataclass(slots=True, eq=False)
class Session:
    id: str
    conversation: "Conversation"
    workspace: Workspace
    states: States = field(default_factory=States)
    turn_states: States = field(default_factory=States)
    # Only `features/turns.py` changes the rest. A replay of history is not new activity.
    turn_id: str = ""
    is_cancelled: bool = False
    is_replaying: bool = False
    # The key of its project's policy files. Only `features/project_policy.py` changes it.
    layer: str = ""

    @property
    def settings(self) -> GuardSettings:
        return self.conversation.layer_settings.get(self.layer, self.conversation.settings)

    @property
    def label(self) -> str:
        return label(self.id)

    def absolute_path(self, path: str) -> str:
        return absolute(path, self.workspace.cwd, self.workspace.home)

    def real_path(self, path: str) -> str:
        return self.conversation.host.real_paths(self.absolute_path(path))[0]

    def real_subjects(self, intent: Intent) -> set[tuple[str, str]]:
        """The same for one action, however each report of it spells its paths."""
        return {(verb, what.strip() if verb == "run" else self.real_path(what)) for verb, what in intent.subjects}

    def shown_path(self, path: str) -> str:
        return path.removeprefix(f"{self.workspace.cwd}/")

    def tell(self, headline: str, detail: str, *, once: bool = False) -> None:
        """Show a notice in the thread; with `once`, not again in this turn."""
        text, told = wording.notice(headline, detail), self.turn_states.of(_Notices)
        if self.id and not self.is_replaying and text not in told:
            if once:
                told.add(text)
            self.conversation.out.send(TO_EDITOR, replies.message_chunk(self.id, text))


class _Notices(set[str]):
    pass


class OpenRequest(msgspec.Struct, eq=False):
    """A request that has no answer yet."""

    method: str
    session: Session
    is_forwarded: bool = False
    is_cancelled: bool = False
    # Takes the response's FrameContext, where the request's handler has something to finish.
    on_response: Callable[[Any], Task[None]] | None = None


class Conversation:
    def __init__(self, *, is_enforcing: bool, host: Host, markers: Markers, run_id: str) -> None:
        self.is_enforcing, self.host, self.markers = is_enforcing, host, markers
        # Those of the folder that the agent was launched in. A session's own may differ.
        self.settings = GuardSettings()
        self.layers: dict[str, list[ProjectFile]] = {}
        self.layer_settings: dict[str, GuardSettings] = {}
        self.agent = Arrangement()
        # The verdict on what is clean, where the gateway need not be asked.
        self.clear: Callable[[Evaluate], Verdict | None] = lambda _: None
        self.report: Callable[[Allow], None] = lambda _: None
        self.agent_version = ""
        self.inspects_model = False
        # What `acp status` says is checked first.
        self.claims: Collection[str] = ()
        self.sandbox: Sandbox | None = None
        # Connects the local ports that have opened since it last looked.
        self.refresh_ports: Callable[[], None] = lambda: None
        # Headlines and details that wait for a thread to be shown in.
        self.launch_notices: list[tuple[str, str]] = []
        self.states = States()
        self.out = Outbox()
        self.lanes = {direction: Lane(self.out.ask) for direction in OPPOSITE}
        # By the direction that the request travelled: both sides count their ids from 0.
        self.open_requests: dict[Direction, dict[RequestId, OpenRequest]] = {TO_AGENT: {}, TO_EDITOR: {}}
        self.sessions: dict[str, Session] = {}
        self.no_session = Session("", self, host.workspace([]))
        self._run_id, self._serial = run_id, itertools.count(1)
        # The agent never sees `run_id`, so it cannot make up an id like those that we use with the editor.
        hidden = hashlib.sha256(run_id.encode()).hexdigest()[:12]
        self._id_prefixes = {TO_EDITOR: f"defenseclaw-{run_id}-", TO_AGENT: f"defenseclaw-{hidden}-"}
        self._own_requests: dict[RequestId, Callable[[Frame], None]] = {}

    def new_turn_id(self) -> str:
        return f"{self._run_id}-{next(self._serial)}"

    def session(self, session_id: object) -> Session:
        """Updates can arrive before the result that names their session."""
        if type(session_id) is not str or not session_id:
            return self.no_session
        if (found := self.sessions.get(session_id)) is None:
            if len(self.sessions) >= MAX_SESSIONS:
                del self.sessions[min(self.sessions, key=lambda known: bool(self.sessions[known].turn_id))]
            found = self.sessions[session_id] = Session(
                session_id, self, self.no_session.workspace, layer=self.no_session.layer
            )
        return found

    @property
    def workspaces(self) -> set[Workspace]:
        return {self.no_session.workspace, *(session.workspace for session in self.sessions.values())}

    def refresh_known_secrets(self, *, searches_again: bool = False) -> None:
        self.markers.set_configured(self.host.known_secrets(self.workspaces, searches_again=searches_again))

    def running(self) -> list[Session]:
        """The sessions that are in a turn, the latest first."""
        running = [session for session in self.sessions.values() if session.turn_id]
        return sorted(running, key=lambda session: -int(session.turn_id.rpartition("-")[2]))

    def current_session(self) -> Session:
        """The best guess for what names no session."""
        return next(iter([*self.running(), *reversed(self.sessions.values())]), self.no_session)

    def new_request_id(self, direction: Direction) -> str:
        return f"{self._id_prefixes[direction]}{next(self._serial)}"

    def send_own_request(self, direction: Direction, request: Frame, on_response: Callable[[Frame], None]) -> None:
        self._own_requests[request.id] = on_response
        self.out.send(direction, request)

    def take_own_response(self, direction: Direction, response: Frame) -> bool:
        """False if it answers a request of the other side's."""
        if not as_text(response.id).startswith(self._id_prefixes[OPPOSITE[direction]]):
            return False
        if on_response := self._own_requests.pop(response.id, None):
            on_response(response)
        return True
