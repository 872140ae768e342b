"""A frame on its way through the guard."""

from collections.abc import Callable

import msgspec

from defenseclaw_engine.acp.frames import Frame
from defenseclaw_engine.acp.texts import Layout
from defenseclaw_engine.model.deed import Deed
from defenseclaw_engine.model.intent import Intent
from defenseclaw_engine.model.vocabulary import Direction, Surface
from defenseclaw_guard.session.conversation import Conversation, OpenRequest, Session
from defenseclaw_guard.session.lanes import Task
from defenseclaw_guard.session.outbox import OPPOSITE


class FrameContext(msgspec.Struct):
    """A response carries its request's method and surface. To edit the frame, put a changed copy in its place."""

    conversation: Conversation
    frame: Frame
    direction: Direction
    method: str
    surface: Surface
    layout: Layout
    session: Session
    request: OpenRequest | None = None
    # Of a prompt, which is judged before its turn begins.
    turn_id: str = ""
    # Forwarded or answered.
    is_done: bool = False
    # What the frame asks to do, and how its event is to show among the actions.
    intent: Intent | None = None
    deed: Deed | None = None
    # The file or command that its text came from.
    source: str = ""

    def forward(self, on_response: "Handler | None" = None) -> None:
        self.is_done = True
        if self.request and self.frame.method is None:
            self.conversation.open_requests[OPPOSITE[self.direction]].pop(self.frame.id, None)
        elif self.request:
            self.request.is_forwarded, self.request.on_response = True, on_response
        self.conversation.out.send(self.direction, self.frame)

    def answer(self, response: Frame) -> None:
        """Answer a request in its receiver's place."""
        self.is_done = True
        if self.request:
            self.conversation.open_requests[self.direction].pop(self.frame.id, None)
        if self.frame.is_request:
            self.conversation.out.send(OPPOSITE[self.direction], response)


Handler = Callable[[FrameContext], Task[None]]
