"""No-prompts modes. The agent is kept asking, the editor shows what the user chose, and the guard does the approving.

A mode in which the agent itself decides what is safe is left alone: the guard's approval would be looser than that.
"""

import re
from dataclasses import dataclass, field
from functools import partial

from defenseclaw_engine.acp import methods, usage
from defenseclaw_engine.acp.frames import Frame, Pointer
from defenseclaw_engine.agents.catalog import HandsOffScope
from defenseclaw_engine.base.json_values import Json, as_object, as_text, objects_in
from defenseclaw_engine.model.verdict import Ruling
from defenseclaw_guard.session import gate, replies
from defenseclaw_guard.session.context import FrameContext
from defenseclaw_guard.session.conversation import Session
from defenseclaw_guard.session.features import metering
from defenseclaw_guard.session.lanes import Task, Wait
from defenseclaw_guard.session.outbox import TO_AGENT

# In lower case, without punctuation.
_HANDS_OFF: dict[str, HandsOffScope] = {
    **dict.fromkeys(("yolo", "autoapprove", "bypasspermissions", "bypass", "fullaccess", "allowall"), "all"),
    **dict.fromkeys(("autoedit", "acceptedits"), "edits"),
}
_OFF = {"on": "off", "true": "false", "enabled": "disabled"}
_REFUSED = Ruling("block", "The profile does not allow modes in which the agent stops asking.", severity="MEDIUM")
_MODE = ""


@dataclass(slots=True)
class _Control:
    """The session's mode, or one of its config options."""

    name: str
    option_id: str = ""
    takes_set_mode: bool = False
    choices: list[object] = field(default_factory=list)
    real: object = None
    shown: object = None
    # What the guard approves in the agent's place, once the agent has agreed to ask.
    reach: HandsOffScope | None = None
    last_asking: object = None
    # The no-prompts value that the agent is being asked to leave.
    left: object = None
    # Counts changes, so that a late answer to an earlier one decides nothing.
    changes: int = 0

    def change(self, real: object, shown: object, reach: HandsOffScope | None = None) -> int:
        self.real, self.shown, self.reach, self.changes = real, shown, reach, self.changes + 1
        return self.changes


class _Modes:
    def __init__(self) -> None:
        self.mode = _Control(_MODE)
        self.options: dict[str, _Control] = {}
        # For our own request to the agent to go back to asking.
        self.switch: Wait | None = None

    def control(self, option_id: str) -> _Control:
        """The mode has two faces: `session/set_mode`, and a config option."""
        if option_id in ("", "mode", self.mode.option_id):
            return self.mode
        return self.options.setdefault(option_id, _Control(option_id, option_id))


def current(session: Session) -> str:
    return as_text(session.states.of(_Modes).mode.real)


def reaches(session: Session) -> set[HandsOffScope | None]:
    modes, conversation = session.states.of(_Modes), session.conversation
    # A no-prompts flag on the command line holds until the session has a mode of its own.
    by_flag = conversation.agent.hands_off if modes.mode.real is None else None
    found = {by_flag, modes.mode.reach, *(control.reach for control in modes.options.values())}
    return found if session.settings.hands_off == "emulate" else set()


def _reach(session: Session, control: _Control, value: object) -> HandsOffScope | None:
    """What this value of a mode, or of a switch such as `allow_all`, would let through unasked."""
    is_switched_on = value is True or as_text(value) in _OFF
    name = control.name if is_switched_on else as_text(value) if control.name == _MODE else ""
    known = session.conversation.agent.asking
    if name in known.deciding_modes:
        return None
    return known.hands_off_modes.get(name) or _HANDS_OFF.get(re.sub(r"[\W_]", "", name.lower()))


def _is_deciding(session: Session, control: _Control, value: object) -> bool:
    return control.name == _MODE and as_text(value) in session.conversation.agent.asking.deciding_modes


def _asking_value(session: Session, control: _Control, chosen: object) -> object:
    if chosen is True:
        return False
    if as_text(chosen) in _OFF:
        return _OFF[as_text(chosen)]
    asking = session.conversation.agent.asking.asking_modes
    return next((name for name in asking if name in control.choices or not control.choices), control.last_asking)


def choose(context: FrameContext) -> Task[None]:
    params, session, conversation = context.frame.params, context.session, context.conversation
    key = "modeId" if context.method == methods.SET_MODE else "value"
    control, chosen = session.states.of(_Modes).control(as_text(params.get("configId"))), params.get(key)
    reach = _reach(session, control, chosen)
    if (reach or _is_deciding(session, control, chosen)) and session.settings.hands_off == "refuse":
        yield from gate.apply_ruling(context, _REFUSED)
        return
    if not (yield from gate.check(context)):
        return
    real = _asking_value(session, control, chosen) if reach and conversation.is_enforcing else chosen
    if reach and real is None:
        session.tell("cannot keep this agent asking", "In this mode, what it does by itself is only reported.")
        real = chosen
    if real != chosen:
        context.frame = context.frame.with_value(("params", key), real)
    before = control.real, control.shown, control.reach
    # Set now, since the agent may announce the change before it answers.
    number = control.change(real, chosen)

    def answered(response: FrameContext) -> Task[None]:
        if control.changes == number and "error" in response.frame.message:
            control.change(*before)
        elif control.changes == number and real != chosen:
            control.reach = reach
        return relay_report(response)

    context.forward(answered)


def relay_report(context: FrameContext) -> Task[None]:
    """A result or an update in which the agent states its mode or options."""
    if not (yield from gate.check(context)):
        return
    is_result = context.frame.method is None
    at: Pointer = ("result",) if is_result else ("params", "update")
    stated = as_object(context.frame.message.get("result") if is_result else context.frame.params.get("update"))
    metering.note_model(context.session, usage.model_in(stated), reopened=context.method in methods.OPEN_SESSION[1:])
    if context.conversation.is_enforcing and context.session.id:
        _follow_all(context, at, stated)
    context.forward()


def _follow_all(context: FrameContext, at: Pointer, stated: Json) -> None:
    modes, listed = context.session.states.of(_Modes), as_object(stated.get("modes"))
    if "currentModeId" in (holder := listed or stated):
        modes.mode.takes_set_mode = modes.mode.takes_set_mode or bool(listed)
        choices = [mode.get("id") for mode in objects_in(holder.get("availableModes"))]
        where = (*at, "modes", "currentModeId") if listed else (*at, "currentModeId")
        _follow(context, modes.mode, where, holder["currentModeId"], choices)
    options = stated.get("configOptions")
    for index, option in enumerate(map(as_object, options if type(options) is list else [])):
        if option.get("category") == "mode":
            modes.mode.option_id = as_text(option.get("id"))
        if option:
            control = modes.control(as_text(option.get("id")) or "?")
            choices = [choice.get("value") for choice in objects_in(option.get("options"))]
            _follow(
                context, control, (*at, "configOptions", index, "currentValue"), option.get("currentValue"), choices
            )


def _follow(context: FrameContext, control: _Control, at: Pointer, value: object, choices: list[object]) -> None:
    session, conversation = context.session, context.conversation
    control.choices = choices or control.choices
    reach, is_deciding = _reach(session, control, value), _is_deciding(session, control, value)
    is_first = control.name == _MODE and control.real is None and value != "plan"
    by_flag = conversation.agent.hands_off if is_first else None
    flag_mode = next((mode for mode in control.choices if by_flag and _reach(session, control, mode) == by_flag), value)
    if session.states.of(_Modes).switch and value == control.left:
        pass
    elif by_flag and (reach or is_deciding):
        _switch_back(session, control, value, flag_mode, by_flag)
    elif reach or (is_deciding and session.settings.hands_off == "refuse"):
        _switch_back(session, control, value, value, reach)
    elif value != control.real:
        control.change(value, flag_mode, by_flag)
    if not (reach or is_deciding) and value != "plan":
        control.last_asking = value
    if control.shown != value:
        context.frame = context.frame.with_value(at, control.shown)


def _switch_back(
    session: Session, control: _Control, value: object, shown: object, reach: HandsOffScope | None
) -> None:
    conversation, modes = session.conversation, session.states.of(_Modes)
    if (real := _asking_value(session, control, value)) is None:
        control.change(value, value)
        return
    control.left = value
    number = control.change(real, real if session.settings.hands_off == "refuse" else shown)
    if control.option_id and not control.takes_set_mode:
        method, change = methods.SET_OPTION, {"configId": control.option_id, "value": real}
        change |= {"type": "boolean"} if real is False else {}
    else:
        method, change = methods.SET_MODE, {"modeId": real}
    request = replies.request(conversation.new_request_id(TO_AGENT), method, {"sessionId": session.id, **change})
    modes.switch = modes.switch or Wait()
    conversation.send_own_request(TO_AGENT, request, partial(_switched, session, control, number, reach))


def _switched(session: Session, control: _Control, number: int, reach: HandsOffScope | None, response: Frame) -> None:
    if "error" in response.message:
        session.tell("could not keep the agent asking", "What it does by itself is only reported.")
    elif control.changes == number and control.shown != control.real:
        control.reach = reach
    modes = session.states.of(_Modes)
    switch, modes.switch = modes.switch, None
    if switch:
        switch.finish(True)


def await_switch(session: Session) -> Task[bool]:
    """A turn must not start in a mode that the agent is leaving. False if the user gave up waiting."""
    switch = session.states.of(_Modes).switch
    return switch is None or bool((yield switch))


def stop_waiting(session: Session) -> None:
    if switch := session.states.of(_Modes).switch:
        switch.finish(False)
