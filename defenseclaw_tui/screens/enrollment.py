"""Managed enrollment: the administrator's half, and the user's."""

import asyncio
from collections.abc import Iterable, Sequence
from contextlib import suppress
from functools import partial
from typing import ClassVar

from textual.binding import BindingType
from textual.containers import Container
from textual.widget import Widget

from defenseclaw_engine.agents.catalog import load_catalog
from defenseclaw_engine.base.data_dir import DataDir
from defenseclaw_engine.base.errors import DefenseClawError
from defenseclaw_engine.editors import CUSTOM, EDITORS
from defenseclaw_engine.managed import checks, enrollment
from defenseclaw_engine.managed.inventory import Record, Selector
from defenseclaw_engine.operator.setup import SetupRequest, plan_setup
from defenseclaw_engine.operator.snapshot import Snapshot
from defenseclaw_tui.pacing import Paced
from defenseclaw_tui.screens.forms import Field, Form
from defenseclaw_tui.screens.page import Page, bindings_of, flow
from defenseclaw_tui.widgets.facts import Fact, Facts
from defenseclaw_tui.widgets.rows import Cells, Rows
from defenseclaw_tui.widgets.tones import marked, plain

_WARNINGS = {
    "rotate": "The old credential stops working at once. The user's open sessions go on with the new one.",
    "revoke": "The credential stops working at once, and the sessions that use it end.",
}


def _check_lines(found: Sequence[checks.Check]) -> list[Fact]:
    return [
        marked(f"{check.title}: {check.problem}", "warn" if check.is_advice else "bad")
        if check.problem
        else marked(check.title, "good")
        for check in found
    ]


def _who(selector: Selector) -> list[Fact]:
    pair = f"{selector.client}/{selector.agent}"
    return [
        ("User", selector.principal),
        ("Binding", pair),
        ("Profile", selector.profile),
        ("Their copy", str(selector.token_file)),
    ]


class EnrollmentPage(Page):
    NAME = "enrollment"
    ABOUT = (
        "On a managed machine, an administrator gives each user a credential for one editor, agent and profile. "
        "The user then completes their half, and can change no policy."
    )
    BINDINGS: ClassVar[list[BindingType]] = bindings_of(NAME)

    def body(self) -> Iterable[Widget]:
        self._rows = Rows[Record]("USER", "BINDING", "PROFILE", "ISSUED", title="Enrollments")
        self._checks = Facts(classes="panel")
        self._checks.border_title = "This machine"
        self._look = Paced(self, self._read_machine, 0.05)
        yield Container(self._rows, self._checks, classes="split")

    @property
    def _machine(self) -> DataDir:
        snapshot = self.console.snapshot
        return (
            self.console.data_dir
            if self.console.is_demo or (snapshot and snapshot.config.is_managed)
            else DataDir.machine()
        )

    def show(self, snapshot: Snapshot) -> None:
        self._look()

    async def _read_machine(self) -> None:
        machine, snapshot = self._machine, self.console.snapshot
        found = await asyncio.to_thread(checks.run_checks, machine)
        offers = [
            marked(f"You are enrolled for {o.client}/{o.agent}. Press c to complete it.", "info")
            for o in (snapshot.offers if snapshot else [])
        ]
        self._checks.show([*offers, ("Data folder", str(machine.root)), *_check_lines(found)])
        try:
            records, empty = (
                await asyncio.to_thread(enrollment.enrolled, machine),
                "Nobody is enrolled. Press e to enroll a user.",
            )
        except DefenseClawError:
            records, empty = [], "None can be listed; see the checks."
        rows: list[tuple[Record, Cells]] = [
            (
                r,
                [
                    plain(r.selector.principal, "strong"),
                    f"{r.selector.client}/{r.selector.agent}",
                    r.selector.profile,
                    r.issued[:10],
                ],
            )
            for r in records
        ]
        self._rows.show(rows, empty=empty)

    async def _ask_who(self, verb: str) -> Selector | None:
        """Without privileges, this ends in the command to run with sudo."""
        agents = [name for name, agent in load_catalog().agents.items() if agent.kind == "native"]
        profile = ""
        with suppress(DefenseClawError):
            profile = enrollment.machine_config(self._machine).acp.default_profile
        fields = [
            Field("user", "User", hint="an account on this machine"),
            Field("client", "Editor", choices=[*EDITORS, CUSTOM]),
            Field("agent", "Agent", choices=agents),
            Field("profile", "Profile", profile),
        ]
        if not (given := await self.app.push_screen_wait(Form(f"{verb.capitalize()} managed enterprise ACP", fields))):
            return None
        if checks.is_privileged():
            return enrollment.select(given["client"], given["agent"], given["profile"], given["user"])
        command = checks.sudo_command(verb, self._machine, **given)
        await self.inform(
            "This needs root",
            [plain("Run this in a terminal:\n", "quiet", lines=True), plain(command, "strong")],
            copy=command,
        )
        return None

    async def _selected(self, verb: str) -> Selector | None:
        return self._rows.current.selector if self._rows.current else await self._ask_who(verb)

    @flow
    async def action_enroll(self) -> None:
        if (selector := await self._ask_who("enroll")) is None:
            return
        found = await self.slowly("Checking", partial(checks.run_checks, self._machine, selector))
        if any(check.problem and not check.is_advice for check in found):
            await self.inform("A check failed", _check_lines(found))
        elif await self.confirm("Enroll this user?", [*_check_lines(found), plain(""), *_who(selector)], "Enroll"):
            command = str((await self.slowly("Enrolling", partial(enrollment.enroll, self._machine, selector)))["next"])
            self._look()
            next_step = plain(
                "\nNext, the user presses c on this page in their own console, or runs:\n", "quiet", lines=True
            )
            await self.inform("Enrolled", [*_who(selector), next_step, plain(command, "strong")], copy=command)

    @flow
    async def action_verify(self) -> None:
        if selector := await self._selected("verify"):
            await self.slowly("Verifying", partial(enrollment.verify, self._machine, selector))
            await self.inform(
                "Verified", [marked("The record, central policy and the user's copy agree.", "good"), *_who(selector)]
            )

    @flow
    async def action_rotate(self) -> None:
        await self._end_credential("rotate")

    @flow
    async def action_revoke(self) -> None:
        await self._end_credential("revoke")

    async def _end_credential(self, verb: str) -> None:
        selector, label = await self._selected(verb), verb.capitalize()
        if selector and await self.confirm(
            f"{label} this credential?", [plain(_WARNINGS[verb]), *_who(selector)], label, danger=True
        ):
            await self.slowly("Working", partial(getattr(enrollment, verb), self._machine, selector))
            self.say(f"{label}d {selector.principal} for {selector.client}/{selector.agent}.")
            self._look()

    @flow
    async def action_complete(self) -> None:
        if not (offers := self.console.snapshot.offers if self.console.snapshot else []):
            raise DefenseClawError("no enrollment is waiting for you; ask your administrator for one")
        requests = [SetupRequest(offer.client, offer.agent, token_file=offer.token_file) for offer in offers]
        await self.change("Complete your enrollment?", "Set up", lambda draft: [plan_setup(draft, r) for r in requests])
