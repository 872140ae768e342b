"""What discovery finds in an editor."""

from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, Literal, get_args

from defenseclaw_engine.agents.recognise import AgentLaunch
from defenseclaw_engine.editors import Editor
from defenseclaw_engine.editors.settings import Entry
from defenseclaw_engine.model.binding_id import BindingId

EntryClass = Literal[
    "guarded", "adoptable", "client_registry", "client_default", "bridge", "unbound", "foreign", "installable"
]


@dataclass(frozen=True)
class FoundAgent:
    client: str
    path: Path
    kind: EntryClass
    key: str
    agent: str | None
    # None for an agent that has neither an entry in the settings file nor a default one.
    entry: Entry | None = None
    launch: AgentLaunch | None = None
    # The editor supplies the entry, and the settings file does not have it.
    is_default: bool = False

    @property
    def binding(self) -> BindingId:
        return BindingId(self.client, self.agent or "")

    @property
    def is_unguarded(self) -> bool:
        return self.kind not in ("guarded", "foreign", "installable")

    @property
    def can_adopt(self) -> bool:
        return self.is_unguarded and self.agent is not None

    @property
    def can_be_custom(self) -> bool:
        """Only the user can say whether it is an ACP program."""
        return self.agent is None and self.entry is not None and (self.is_unguarded or bool(self.entry.argv))

    @property
    def label(self) -> str:
        holder = ".".join(self.entry.pointer[:-2]) if self.entry else ""
        return f"{self.key} (in {holder})" if holder else self.key

    @property
    def advice(self) -> str:
        remedy = f"replace with a guarded {self.agent} entry" if self.agent else "it is not in the catalog"
        return {
            "adoptable": f"launches {self.agent} directly; adopt it to put the guard in front",
            "client_registry": f"launched from the client's own registry; {remedy}",
            "client_default": f"one of the client's default agents; {remedy}",
            "bridge": "a third-party bridge" + " among the client's defaults" * self.is_default,
            "unbound": "set up on another machine, or its lock is gone; adopt it to make it start here",
        }.get(self.kind, "")

    def is_exposed(self, acknowledged: tuple[str, ...] = ()) -> bool:
        own_names = [self.key, *filter(None, [self.agent]), *["defaults"] * self.is_default]
        names = {name for own in own_names for name in (own, f"{self.client}/{own}")}
        return self.is_unguarded and names.isdisjoint(acknowledged)


@dataclass
class ClientReport:
    editor: Editor
    path: Path
    found: list[FoundAgent] = field(default_factory=list)
    error: str = ""
    ssh_hosts: list[str] = field(default_factory=list)

    @property
    def is_present(self) -> bool:
        return self.path.parent.exists() or any(found.kind != "installable" for found in self.found)

    @property
    def remote_note(self) -> str:
        if not self.ssh_hosts:
            return ""
        return (
            f"In an SSH project ({', '.join(self.ssh_hosts)}), {self.editor.name} runs an entry on the remote host, "
            "beyond this machine's guard. A guarded entry starts there only once it is set up on that host too."
        )

    def to_json(self) -> dict[str, Any]:
        classes = {
            kind: [{"entry": found.key, "agent": found.agent} for found in self.found if found.kind == kind]
            for kind in get_args(EntryClass)
        }
        about = {"error": self.error or None, "ssh_hosts": self.ssh_hosts}
        return {"client": self.editor.id, "config_path": str(self.path), **classes, **about}
