"""The `turns` table: a running summary of each turn's events, so that a list of sessions never reads the events."""

# Events of release 0.1.0 have no user and no verb, so there the decision or the surface must do.
_IS_OLD_REQUEST = "surface IN ('permission', 'terminal', 'filesystem') AND direction = 'agent_to_client'"
_IS_OLD_ACTION = f"user = '' AND (raw_action != 'allow' OR ({_IS_OLD_REQUEST}))"
# Conditions on a shape.
IS_ACTION = f"(verb != '' OR kind NOT IN ('evaluation', 'action') OR ({_IS_OLD_ACTION}))"
IS_FINDING = f"(flag != '' OR (raw_action != 'allow' AND {IS_ACTION}))"

KEY = "session_id, client, agent, principal, turn_id"
_NEWEST = "coalesce(nullif(excluded.{0}, ''), {0})"
# Each column, with its value for a group of events and how that joins the value so far.
_COLUMNS = {
    "mode": ("max(mode)", _NEWEST),
    "user": ("max(user)", _NEWEST),
    "project": ("max(project)", _NEWEST),
    # The id in front makes the latest the greatest.
    "ending": ("substr(max(iif(verb = 'turn', printf('%019d', e.id) || ending, '')), 20)", _NEWEST),
    "first_us": ("min(time_us)", "min({0}, excluded.{0})"),
    "last_us": ("max(time_us)", "max({0}, excluded.{0})"),
    "last_id": ("max(e.id)", "excluded.{0}"),
    "began": ("max(verb = 'turn' OR (user = '' AND turn_id != ''))", "max({0}, excluded.{0})"),
    "actions": (
        f"sum({IS_ACTION} AND verb NOT IN ('turn', 'secret', 'finding', 'change') AND ending != 'running')",
        "",
    ),
    "findings": (f"sum({IS_FINDING} AND ending != 'running')", ""),
    "blocked": (f"sum({IS_ACTION} AND effective_action = 'block')", ""),
    "exposed": ("sum(exposure = 'reached')", ""),
    "cost": ("sum(cost)", ""),
    "tokens": ("sum(tokens)", ""),
}
_SUMMARY = (
    f"SELECT {KEY}, {', '.join(f'{value} AS {name}' for name, (value, _) in _COLUMNS.items())} "
    f"FROM events e {{}} JOIN shapes s ON s.id = shape WHERE e.id > {{}} AND session_id != '' GROUP BY {KEY}"
)
_JOINED = ", ".join(f"{name} = {(how or '{0} + excluded.{0}').format(name)}" for name, (_, how) in _COLUMNS.items())

CREATE = (
    f"CREATE TABLE turns ({KEY}, {', '.join(_COLUMNS)}, PRIMARY KEY ({KEY})) WITHOUT ROWID",
    "CREATE INDEX turns_by_last_event ON turns (last_id)",
)
# Takes the id after which the new events begin.
ADD_EVENTS = f"INSERT INTO turns {_SUMMARY.format('NOT INDEXED', '?')} ON CONFLICT DO UPDATE SET {_JOINED}"
AS_VIEW = _SUMMARY.format("", 0)
