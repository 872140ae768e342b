"""Managed enrollment: the administrator's half, and the user's."""

import asyncio
from collections.abc import Iterable, Sequence
from contextlib import suppress
from functools import partial
from pathlib import Path

from textual.containers import Container
from textual.widget import Widget

from defenseclaw_engine.agents.catalog import load_catalog
from defenseclaw_engine.base.data_dir import DataDir
from defenseclaw_engine.base.errors import DefenseClawError
from defenseclaw_engine.editors import CLIENTS
from defenseclaw_engine.managed import checks, enrollment
from defenseclaw_engine.managed.inventory import Record, Selector
from defenseclaw_engine.model.binding_id import BindingId
from defenseclaw_engine.operator.setup import SetupRequest, plan_setup
from defenseclaw_engine.operator.snapshot import Snapshot
from defenseclaw_tui.screens.forms import Field, Form
from defenseclaw_tui.screens.page import Page, flow
from defenseclaw_tui.throttle import Throttled
from defenseclaw_tui.widgets.facts import Fact, Facts
from defenseclaw_tui.widgets.rows import Cells, Rows
from defenseclaw_tui.widgets.tones import marked, plain

_WARNINGS = {
    "rotate": "The old credential stops working at once. The user's open sessions go on with the new one.",
    "revoke": "The credential stops working at once, and the sessions that use it end.",
}


def _check_lines(found: Sequence[checks.Check]) -> list[Fact]:
    return [
        marked(f"{check.title}: {check.problem}", "warn" if check.is_optional else "bad")
        if check.problem
        else marked(check.title, "good")
        for check in found
    ]


def _who(selector: Selector) -> Iterable[Fact]:
    yield "User", selector.principal
    yield "Binding", str(selector.binding)
    yield "Profile", selector.profile
    yield "Their copy", str(selector.token_file)


def _cells(record: Record) -> Cells:
    selector = record.selector
    return [plain(selector.principal, "strong"), str(selector.binding), selector.profile, record.issued[:10]]


class EnrollmentPage(Page):
    NAME = "enrollment"
    ABOUT = (
        "On a managed machine, an administrator gives each user a credential for one editor, agent and profile. "
        "The user then completes their half, and can change no policy."
    )

    def body(self) -> Iterable[Widget]:
        self._rows = Rows[Record]("USER", "BINDING", "PROFILE", "ISSUED", title="Enrollments")
        self._checks = Facts(title="This machine", classes="panel")
        self._reload = Throttled(self, self._read_machine, 0.05)
        yield Container(self._rows, self._checks, classes="split")

    @property
    def _machine(self) -> DataDir:
        is_managed = self.state.snapshot and self.state.snapshot.config.is_managed
        return self.state.data_dir if is_managed or self.state.is_demo else DataDir.machine()

    @property
    def _unused_tokens(self) -> dict[Path, BindingId]:
        return self.state.snapshot.unused_tokens if self.state.snapshot else {}

    def show(self, snapshot: Snapshot) -> None:
        self._reload()

    async def _read_machine(self) -> None:
        machine, waiting = self._machine, self._unused_tokens.values()
        found = await asyncio.to_thread(checks.run_checks, machine)
        offers = [marked(f"You are enrolled for {binding}. Press c to complete it.", "info") for binding in waiting]
        self._checks.show([*offers, ("Data folder", str(machine.root)), *_check_lines(found)])
        try:
            records = await asyncio.to_thread(enrollment.enrolled, machine)
            self._rows.show(records, _cells, empty="Nobody is enrolled. Press e to enroll a user.")
        except DefenseClawError:
            self._rows.show([], _cells, empty="None can be listed; see the checks.")

    async def _ask_who(self, verb: str) -> Selector | None:
        """Without privileges, this ends in the command to run with sudo."""
        profile = ""
        with suppress(DefenseClawError):
            profile = enrollment.machine_config(self._machine).acp.default_profile
        fields = [
            Field("user", "User", hint="an account on this machine"),
            Field("client", "Editor", choices=CLIENTS),
            Field("agent", "Agent", choices=list(load_catalog().agents)),
            Field("profile", "Profile", profile),
        ]
        if not (given := await self.app.push_screen_wait(Form(f"{verb.capitalize()} managed enterprise ACP", fields))):
            return None
        if checks.is_privileged():
            return enrollment.select(given["client"], given["agent"], given["profile"], given["user"])
        command = checks.sudo_command(verb, self._machine, **given)
        advice = plain("Run this in a terminal:\n", "quiet", lines=True)
        await self.inform("This needs root", [advice, plain(command, "strong")], copy=command)
        return None

    async def _selected(self, verb: str) -> Selector | None:
        return self._rows.current.selector if self._rows.current else await self._ask_who(verb)

    @flow
    async def action_enroll(self) -> None:
        if (selector := await self._ask_who("enroll")) is None:
            return
        found = await self.in_thread("Checking", partial(checks.run_checks, self._machine, selector))
        if any(check.problem and not check.is_optional for check in found):
            await self.inform("A check failed", _check_lines(found))
        elif await self.confirm("Enroll this user?", [*_check_lines(found), plain(""), *_who(selector)], "Enroll"):
            command = str(
                (await self.in_thread("Enrolling", partial(enrollment.enroll, self._machine, selector)))["next"]
            )
            self._reload()
            next_step = plain(
                "\nNext, the user presses c on this page in their own console, or runs:\n", "quiet", lines=True
            )
            await self.inform("Enrolled", [*_who(selector), next_step, plain(command, "strong")], copy=command)

    @flow
    async def action_verify(self) -> None:
        if selector := await self._selected("verify"):
            await self.in_thread("Verifying", partial(enrollment.verify, self._machine, selector))
            await self.inform(
                "Verified", [marked("The record, central policy and the user's copy agree.", "good"), *_who(selector)]
            )

    @flow
    async def action_end(self, verb: str) -> None:
        """Ends a credential: `verb` is "rotate" or "revoke"."""
        selector, label = await self._selected(verb), verb.capitalize()
        if selector and await self.confirm(
            f"{label} this credential?", [plain(_WARNINGS[verb]), *_who(selector)], label, danger=True
        ):
            await self.in_thread("Working", partial(getattr(enrollment, verb), self._machine, selector))
            self.say(f"{label}d {selector.principal} for {selector.binding}.")
            self._reload()

    @flow
    async def action_complete(self) -> None:
        # The administrator has named any bridge among these.
        requests = [
            SetupRequest(binding, token_file=path, allow_bridge=True) for path, binding in self._unused_tokens.items()
        ]
        if not requests:
            raise DefenseClawError("no enrollment is waiting for you; ask your administrator for one")
        await self.change("Complete your enrollment?", "Set up", partial(plan_setup, requests=requests))
