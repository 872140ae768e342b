"""The form that sets up an agent: one from the catalog, or any other ACP program."""

import shlex

from textual import on
from textual.widgets import Input, Select

from defenseclaw_engine.agents.catalog import load_catalog
from defenseclaw_engine.base.errors import DefenseClawError
from defenseclaw_engine.editors import CLIENTS
from defenseclaw_engine.model.binding_id import BindingId
from defenseclaw_engine.operator.consent import care_for, require_custom_name
from defenseclaw_engine.operator.setup import SetupRequest
from defenseclaw_tui.screens.forms import Field, Form
from defenseclaw_tui.widgets.tones import marked

_OTHER = "another ACP program…"


class SetupForm(Form):
    def __init__(self, client: str, agent: str) -> None:
        agents = load_catalog().agents
        fields = [
            Field("client", "Editor", client, CLIENTS),
            Field("agent", "Agent", agent or next(iter(agents)), [_OTHER, *agents]),
            Field("name", "Name", hint="such as my-agent"),
            Field("profile", "Profile", hint="the default, which observes", required=False),
            Field("agent_binary", "Executable", required=False),
            Field("args", "Arguments", hint="those that start its ACP mode", required=False),
        ]
        super().__init__("Set up an agent", fields)

    def on_mount(self) -> None:
        self._follow_agent()

    @on(Select.Changed)
    def _follow_agent(self) -> None:
        agent, executable = self.values["agent"], self._inputs["agent_binary"]
        for name in "name", "args":
            self.show_field(name, agent == _OTHER)
        assert isinstance(executable, Input)
        executable.placeholder = "its path, or its name on PATH" if agent == _OTHER else "found on PATH"
        self._problem.update(marked(care, "warn") if (care := care_for(agent)) else "")

    def fault(self) -> tuple[str, str] | None:
        values = self.values
        if (missing := super().fault()) or values["agent"] != _OTHER:
            return missing
        try:
            require_custom_name(values["name"])
            shlex.split(values["args"])
        except DefenseClawError as error:
            return "name", f"{error}."
        except ValueError:
            return "args", "A quote is not closed, or a backslash ends the line."
        return None if values["agent_binary"] else ("agent_binary", "Executable is needed.")


def request_from(given: dict[str, str]) -> SetupRequest:
    """The form has given the reason for care, so choosing a bridge in it is consent."""
    is_custom = given["agent"] == _OTHER
    return SetupRequest(
        BindingId(given["client"], given["name" if is_custom else "agent"]),
        given["profile"] or None,
        agent_binary=given["agent_binary"] or None,
        allow_bridge=True,
        custom_agent=is_custom,
        agent_args=tuple(shlex.split(given["args"])) if is_custom else None,
    )
