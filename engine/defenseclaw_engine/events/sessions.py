"""Sessions, their turns and their actions."""

from dataclasses import asdict, dataclass
from typing import Any

from defenseclaw_engine.base.errors import DefenseClawError
from defenseclaw_engine.base.money import USERTOKENS_PER_DOLLAR
from defenseclaw_engine.events import describe
from defenseclaw_engine.events.event import Event
from defenseclaw_engine.events.filter import both
from defenseclaw_engine.events.reader import EVERYTHING, NEVER, EventReader, Selection
from defenseclaw_engine.events.record import timestamp
from defenseclaw_engine.events.schema import Stored
from defenseclaw_engine.events.turns import IS_ACTION
from defenseclaw_engine.model.deed import RUNNING

MAX_ACTIONS = 20_000
_SAME_SESSION = "session_id = ? AND client = ? AND agent = ? AND principal = ?"
_TOTALS = "first_us", "last_us", "actions", "findings", "blocked", "exposed", "cost", "tokens"
_PAGE = 2000


@dataclass(frozen=True)
class Totals:
    first_us: int
    last_us: int
    actions: int
    findings: int
    blocked: int
    # Secrets that reached the model.
    exposed: int
    # In usertokens.
    cost: int
    tokens: int

    def to_json(self) -> dict[str, Any]:
        counts = {name: value for name, value in asdict(self).items() if name not in ("first_us", "last_us", "cost")}
        times = {"started": timestamp(self.first_us), "last_active": timestamp(self.last_us)}
        return times | counts | {"cost_usd": self.cost / USERTOKENS_PER_DOLLAR}


@dataclass(frozen=True)
class Turn:
    # From 1. Zero holds what happened outside any turn, such as a prompt that was blocked.
    number: int
    ids: tuple[str, ...]
    ending: str
    totals: Totals

    @property
    def id(self) -> str:
        return self.ids[0] if self.number else ""


@dataclass(frozen=True)
class Session:
    id: str
    client: str
    agent: str
    principal: str
    user: str
    mode: str
    project: str
    turns: int
    is_running: bool
    totals: Totals

    @property
    def key(self) -> tuple[str, str, str, str]:
        """Two agents may give their sessions the same id."""
        return self.id, self.client, self.agent, self.principal

    def to_json(self) -> dict[str, Any]:
        own = {name: value for name, value in asdict(self).items() if name not in ("totals", "is_running")}
        return own | {"running": self.is_running} | self.totals.to_json()


class Sessions:
    def __init__(self, reader: EventReader, gateway_started_us: int | None) -> None:
        """Guards tell each new gateway of their running turns, so one that is older than the gateway has ended."""
        self._reader, self._alive_from = reader, gateway_started_us or NEVER

    def newest(self, limit: int, *, since_us: int = 0) -> list[Session]:
        """The latest first."""
        keys: dict[tuple[str, ...], None] = {}
        listing = (
            "SELECT session_id, client, agent, principal, last_id FROM turns WHERE last_id < ? AND last_us >= ?"
            f" AND client != '' AND (began OR actions OR findings) ORDER BY last_id DESC LIMIT {_PAGE}"
        )
        before = NEVER
        while len(keys) < limit and (rows := self._reader.query(listing, [before, since_us])):
            keys |= dict.fromkeys(row[:4] for row in rows)
            before = rows[-1][4] if len(rows) == _PAGE else 0
        return list(map(self._session, list(keys)[:limit]))

    def matching(self, selection: Selection, limit: int) -> list[Session]:
        """Those with such an event, the latest first."""
        if selection == EVERYTHING:
            return self.newest(limit)
        keys: dict[tuple[str, ...], None] = {}
        before = NEVER
        while len(keys) < limit and (ids := self._reader.newest_ids(selection, _PAGE, before=before)):
            listing = (
                "SELECT session_id, client, agent, principal FROM events e JOIN shapes s ON s.id = shape"
                f" WHERE e.id IN ({', '.join(map(str, ids))}) AND session_id != '' AND client != ''"
                " GROUP BY 1, 2, 3, 4 ORDER BY max(e.id) DESC"
            )
            keys |= dict.fromkeys(self._reader.query(listing))
            before = ids[0]
        return [self._session(key) for key in list(keys)[:limit]]

    def turns_matching(self, session: Session, selection: Selection) -> list[Turn]:
        turns = self.turns(session)
        if selection == EVERYTHING:
            return turns
        within = self._reader.ids_in(both(Selection("session_id = ?", [session.id], "events_by_session"), selection))
        rows = self._reader.query(
            f"SELECT DISTINCT turn_id FROM events WHERE id IN ({within})", [session.id, *selection.values]
        )
        matched = {turn_id for (turn_id,) in rows}
        return [turn for turn in turns if not matched.isdisjoint(turn.ids)]

    def with_key(self, key: tuple[str, ...]) -> list[Session]:
        """Empty if retention has removed it."""
        return (
            [self._session(key)]
            if self._reader.query(f"SELECT 1 FROM turns WHERE {_SAME_SESSION} LIMIT 1", key)
            else []
        )

    def find(self, start_of_id: str) -> Session:
        """Of those with the same id, the latest."""
        listing = "SELECT session_id, client, agent, principal FROM turns WHERE session_id >= ? AND session_id < ?"
        start = start_of_id.encode(errors="replace").decode()
        found = self._reader.query(f"{listing} ORDER BY last_id DESC", [start, start + "\U0010ffff"])
        found = [key for key in found if key[0] == start] or found
        if not found:
            raise DefenseClawError(f"no session's id starts with '{start}'; `defenseclaw sessions` lists them")
        if len({key[0] for key in found}) > 1:
            raise DefenseClawError(f"several sessions' ids start with '{start}'; give more of it")
        return self._session(found[0])

    def with_turn(self, session_id: str, turn_id: str) -> Session | None:
        sql = "SELECT session_id, client, agent, principal FROM turns WHERE session_id = ? AND turn_id = ?"
        return next(map(self._session, self._reader.query(sql, [session_id, turn_id])), None)

    def turns(self, session: Session) -> list[Turn]:
        """Oldest first."""
        sql = f"SELECT began, turn_id, ending, {', '.join(_TOTALS)} FROM turns WHERE {_SAME_SESSION} ORDER BY first_us"
        rows = self._reader.query(sql, session.key)
        turns = [
            Turn(
                number,
                (id,),
                "interrupted" if ending == RUNNING and totals[1] < self._alive_from else ending,
                Totals(*totals),
            )
            for number, (_, id, ending, *totals) in enumerate((row for row in rows if row[0]), 1)
        ]
        if outside := [row for row in rows if not row[0] and (row[5] or row[6])]:
            first, last, *counts = zip(*(row[3:] for row in outside), strict=True)
            turns.insert(
                0, Turn(0, tuple(row[1] for row in outside), "", Totals(min(first), max(last), *map(sum, counts)))
            )
        return turns

    def actions(self, session: Session, turn: Turn) -> list[Stored]:
        """Oldest first. One that has ended stands in the place of its own start."""
        shapes = (
            f"SELECT id FROM shapes WHERE {IS_ACTION} AND verb != 'turn' AND client = ? AND agent = ? AND principal = ?"
        )
        sql = f"session_id = ? AND turn_id IN ({', '.join('?' * len(turn.ids))}) AND shape IN ({shapes})"
        index = "events_by_turn" if turn.number else "events_by_session"
        selection = Selection(sql, [session.id, *turn.ids, *session.key[1:]], index)
        start = self._reader.newest_start(selection, MAX_ACTIONS, NEVER)
        found = self._reader.between(start, NEVER, selection)
        return list({s.event.request_id if s.event.kind == "action" else s.id: s for s in found}.values())

    def _session(self, key: tuple[str, ...]) -> Session:
        sums = ", ".join(f"sum({name})" for name in _TOTALS[2:])
        sql = f"SELECT max(user), max(project), sum(began), max(ending = ? AND last_us >= ?), min(first_us), max(last_us), {sums}"
        ((user, project, turns, is_running, *totals),) = self._reader.query(
            f"{sql} FROM turns WHERE {_SAME_SESSION}", [RUNNING, self._alive_from, *key]
        )
        ((mode,),) = self._reader.query(
            f"SELECT mode FROM turns WHERE {_SAME_SESSION} ORDER BY +last_id DESC LIMIT 1", key
        )
        id, client, agent, principal = key
        return Session(id, client, agent, principal, user, mode, project, turns, bool(is_running), Totals(*totals))


def action_to_json(event: Event) -> dict[str, Any]:
    fields = {name: getattr(event, name) for name in ("verb", "target", "allowed_by", "ending", "exposure", "reason")}
    words = {"summary": describe.line(event), "outcome": describe.outcome(event)}
    return {"time": timestamp(event.time_us), **fields, "rule_ids": event.rule_ids, **words}
