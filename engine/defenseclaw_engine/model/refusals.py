"""How the reason for a block begins when a person chose it. The guard writes these, and notifications leave them out."""

NOT_APPROVED = "Not approved by the user."
HOST_REFUSED_EARLIER = "The user has refused it for this session."
WALL_KEPT_CLOSED = "The sandbox refused a write. Kept closed by the user."
DENIED_BY_AGENT_SETTINGS = "The agent's own settings deny this."
STOPPED_BY_OPERATOR = "An operator stopped it, from the console or with `defenseclaw sessions stop`."

CHOSEN = NOT_APPROVED, HOST_REFUSED_EARLIER, WALL_KEPT_CLOSED, DENIED_BY_AGENT_SETTINGS, STOPPED_BY_OPERATOR
