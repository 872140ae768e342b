"""No-prompts modes. The agent is kept asking, the editor shows what the user chose, and the guard does the approving."""

import re

from defenseclaw_engine.acp import methods
from defenseclaw_engine.acp.frames import Json, as_object, as_text, objects_in
from defenseclaw_engine.catalog import Reach
from defenseclaw_engine.wire.messages import Ruling
from defenseclaw_guard.session import approvals, asking, metering, replies
from defenseclaw_guard.session.conversation import Conversation
from defenseclaw_guard.session.lanes import Task
from defenseclaw_guard.session.state import MODE, TO_AGENT, Case, Control, SessionState

# In lower case, without punctuation.
_HANDS_OFF: dict[str, Reach] = {
    **dict.fromkeys(("yolo", "autoapprove", "bypasspermissions", "bypass", "fullaccess", "allowall"), "all"),
    **dict.fromkeys(("autoedit", "acceptedits"), "edits"),
}
_OFF = {"on": "off", "true": "false", "enabled": "disabled"}
_REFUSED = Ruling("block", "The profile does not allow modes in which the agent stops asking.", severity="MEDIUM")


def _reach(talk: Conversation, control: str, value: object) -> Reach | None:
    """What this value of a mode, or of a switch such as `allow_all`, would let through unasked."""
    is_switched_on = value is True or as_text(value) in _OFF
    name = control if is_switched_on else as_text(value) if control == MODE else ""
    return talk.agent.modes.hands_off_modes.get(name) or _HANDS_OFF.get(re.sub(r"[\W_]", "", name.lower()))


def _asking_value(talk: Conversation, control: Control, chosen: object) -> object:
    if chosen is True:
        return False
    if as_text(chosen) in _OFF:
        return _OFF[as_text(chosen)]
    usual = [name for name in talk.agent.modes.asking_modes if name in control.choices or not control.choices]
    return usual[0] if usual else control.last_asking


def _control(session: SessionState, option_id: str) -> tuple[str, Control]:
    """The mode has two faces: `session/set_mode`, and a config option."""
    name = MODE if option_id in ("", "mode", session.controls[MODE].option_id) else option_id
    return name, session.controls.setdefault(name, Control(option_id))


def choose(talk: Conversation, case: Case) -> Task[None]:
    params, session = case.frame.params, case.session
    key = "modeId" if case.method == methods.SET_MODE else "value"
    name, control = _control(session, as_text(params.get("configId")))
    chosen = params.get(key)
    reach = _reach(talk, name, chosen)
    if reach and talk.terms.hands_off == "refuse":
        if (yield from approvals.may_pass(talk, case, (yield from asking.record(case, _REFUSED, frame_count=1)))):
            talk.forward(case)
        return
    real = _asking_value(talk, control, chosen) if reach and talk.enforcing else chosen
    if real is None and reach:
        talk.tell(session, "cannot keep this agent asking", "In this mode, what it does by itself is only reported.")
    elif real != chosen:
        params[key], case.frame.raw = real, None
    if case.request:
        case.request.note = control, (control.real, control.shown, control.reach)
    # Set now, since the agent may announce the change before it answers.
    control.real, control.shown, control.reach = params.get(key), chosen, reach if talk.enforcing else None
    yield from approvals.relay(talk, case)


def chosen(talk: Conversation, case: Case) -> Task[None]:
    if "error" in case.frame.message and case.request and case.request.note:
        control, before = case.request.note
        control.real, control.shown, control.reach = before
    return reported(talk, case)


def reported(talk: Conversation, case: Case) -> Task[None]:
    """A result or an update in which the agent states its mode or options."""
    stated = as_object(case.frame.message.get("result") or case.frame.params.get("update"))
    modes = as_object(stated.get("modes")) or stated
    metering.note_model(case, stated)
    if talk.enforcing and case.session.id:
        if "currentModeId" in modes:
            case.session.controls[MODE].settable = case.session.controls[MODE].settable or modes is not stated
            choices = [mode.get("id") for mode in objects_in(modes.get("availableModes"))]
            _follow(talk, case, "", modes, "currentModeId", choices)
        for option in objects_in(stated.get("configOptions")):
            if option.get("category") == "mode":
                case.session.controls[MODE].option_id = as_text(option.get("id"))
            choices = [choice.get("value") for choice in objects_in(option.get("options"))]
            _follow(talk, case, as_text(option.get("id")) or "?", option, "currentValue", choices)
    return approvals.relay(talk, case)


def _follow(talk: Conversation, case: Case, option_id: str, holder: Json, key: str, choices: list[object]) -> None:
    session, value = case.session, holder.get(key)
    name, control = _control(session, option_id)
    control.choices = choices or control.choices
    reach = _reach(talk, name, value)
    if reach and not (session.switching and value == control.left):
        _switch_back(talk, session, control, value, reach)
    elif not reach and value != control.real:
        # A no-prompts flag on the command line holds for the mode that the session starts in.
        kept = control.reach if control.real is None and value != "plan" else None
        shown = next((choice for choice in control.choices if kept and _reach(talk, name, choice) == kept), value)
        control.real, control.shown, control.reach = value, shown, kept
    if not reach and value != "plan":
        control.last_asking = value
    if control.shown != value:
        holder[key], case.frame.raw = control.shown, None


def _switch_back(talk: Conversation, session: SessionState, control: Control, value: object, reach: Reach) -> None:
    real = _asking_value(talk, control, value)
    control.real, control.shown, control.reach, control.left = value if real is None else real, value, reach, value
    if real is None:
        return
    if talk.terms.hands_off == "refuse":
        control.shown, control.reach = real, None
    session.switching = request_id = talk.new_agent_request_id()
    if control.option_id and not control.settable:
        change = {"configId": control.option_id, "value": real, **({"type": "boolean"} if real is False else {})}
        talk.send(TO_AGENT, replies.request(request_id, methods.SET_OPTION, {"sessionId": session.id, **change}))
    else:
        talk.send(TO_AGENT, replies.request(request_id, methods.SET_MODE, {"sessionId": session.id, "modeId": real}))


def switched(talk: Conversation, request_id: str, response: Json) -> None:
    """The agent's answer to our own request."""
    for session in talk.sessions.values():
        if session.switching == request_id:
            session.switching = ""
            if "error" in response:
                talk.tell(session, "could not keep the agent asking", "What it does by itself is only reported.")
    approvals.resume(talk, request_id=request_id)
