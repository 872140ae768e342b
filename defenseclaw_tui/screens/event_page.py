"""What the pages that list events have in common: the keys that act on the one under the cursor."""

from textual import on

from defenseclaw_engine.base.errors import DefenseClawError
from defenseclaw_engine.events import describe
from defenseclaw_engine.events.schema import Stored
from defenseclaw_tui.screens import event_dialogs
from defenseclaw_tui.screens.page import Page, flow
from defenseclaw_tui.widgets.event_list import EventList


class EventPage(Page):
    NAME = ""

    @property
    def selected(self) -> Stored | None:
        raise NotImplementedError

    def chosen(self) -> Stored:
        if (stored := self.selected) is None:
            raise DefenseClawError("move to an event first")
        return stored

    def applicable(self) -> dict[str, bool]:
        """Of the actions that are offered only at times."""
        event = stored.event if (stored := self.selected) else None
        return {"allow": bool(event and describe.can_allow(event)), "exempt": bool(event and event.rule_ids)}

    def check_action(self, action: str, parameters: tuple[object, ...]) -> bool | None:
        return self.applicable().get(action, True) and super().check_action(action, parameters)

    def update_keys(self) -> None:
        self.refresh_bindings_for(self.applicable())

    @on(EventList.Opened)
    @flow
    async def action_explain(self) -> None:
        await event_dialogs.explain(self, self.chosen())

    @flow
    async def action_allow(self) -> None:
        await event_dialogs.allow(self, self.chosen())

    @flow
    async def action_exempt(self) -> None:
        await event_dialogs.exempt(self, self.chosen())

    @flow
    async def action_secrets(self) -> None:
        await event_dialogs.review_secrets(self)
