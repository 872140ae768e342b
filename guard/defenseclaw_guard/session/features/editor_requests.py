"""The files, terminals and MCP tools that the agent asks the editor for."""

from functools import partial

from defenseclaw_engine.acp.intent import intent_of_launch, intent_of_mcp_message
from defenseclaw_engine.base.json_values import as_object, as_text
from defenseclaw_engine.base.text import to_utf8
from defenseclaw_engine.model.deed import Deed
from defenseclaw_engine.model.intent import Edit, Intent
from defenseclaw_engine.model.verdict import Ruling
from defenseclaw_guard.session import gate, judging
from defenseclaw_guard.session.context import FrameContext
from defenseclaw_guard.session.features import (
    actions,
    metering,
    model_sightings,
    ranged_reads,
    refusals,
    secret_files,
    stops,
    tool_calls,
)
from defenseclaw_guard.session.lanes import Task


class _Terminals(dict[str, tuple[Intent, str]]):
    """What each terminal runs, and the id of the request that started it."""


def read_file(context: FrameContext) -> Task[None]:
    if stopped := stops.stopped_by(context.session):
        return gate.apply_ruling(context, Ruling("block", stopped.reason, applies_in_observe_mode=True))
    path, line = as_text(context.frame.params.get("path")), context.frame.params.get("line")
    intent = Intent("read", reads=[path])
    tool_calls.note_mediated(context.session, intent)
    context.intent, session = intent, context.session
    # A read that belongs to no other action is quick and plain, so its verdict serves as its record.
    # Agents also look for files that are not there.
    if actions.is_expected(session, path) or not session.conversation.host.exists(whole := session.absolute_path(path)):
        context.deed = Deed()
    else:
        context.deed = Deed("read", to_utf8(whole), session.workspace.cwd, "rules")
    return gate.relay(context, intent, partial(_file_content, intent, line))


def _file_content(intent: Intent, line: object, context: FrameContext) -> Task[None]:
    (path,) = intent.reads
    before = ranged_reads.text_before_line(context.session, path, line)
    # An edit that has had its values put back must find them in the file.
    redacts = not model_sightings.serves_a_call(context.session, path)
    verdict, hidden = yield from judging.judge_and_redact(
        context,
        preceded_by=before,
        source=context.session.shown_path(path),
        exposure="kept",
        redacts=redacts,
        result_of=intent,
    )
    if verdict.raw_action == verdict.action == "allow" or (yield from gate.may_pass(context, verdict)):
        secret_files.remember(context.session, path, hidden)
        context.forward()


def write_file(context: FrameContext) -> Task[None]:
    path, content = (as_text(context.frame.params.get(name)) for name in ("path", "content"))
    intent = Intent("edit", writes=[path])
    # Judged with its markers, so that the user's own secret does not raise an alert on every save.
    if (yield from _may_start(context, intent, [Edit(path, "", content)])):
        if (restored := secret_files.restored(context.session, path, content)) != content:
            context.frame = context.frame.with_value(("params", "content"), restored)
        context.forward(_ended)


def _ended(context: FrameContext) -> Task[None]:
    actions.note_end(context.session, *gate.place_of(context), "failed" if "error" in context.frame.message else "done")
    return gate.relay(context)


def create_terminal(context: FrameContext) -> Task[None]:
    host, params = context.conversation.host, dict(context.frame.params)
    if (yield from _may_start(context, intent := intent_of_launch(params, is_joined=host.joins_arguments), [])):
        if sandbox := context.conversation.sandbox:
            context.frame = context.frame.with_value(("params",), sandbox.terminal_request(params))
        context.forward(partial(_terminal_created, intent))


def _terminal_created(intent: Intent, context: FrameContext) -> Task[None]:
    terminals = context.session.states.of(_Terminals)
    terminals[as_text(as_object(context.frame.message.get("result")).get("terminalId"))] = intent, str(context.frame.id)
    if len(terminals) > tool_calls.MAX_OPEN_CALLS:
        del terminals[next(iter(terminals))]
    return _ended(context) if "error" in context.frame.message else gate.relay(context)


def read_terminal(context: FrameContext) -> Task[None]:
    terminal = context.session.states.of(_Terminals).get(as_text(context.frame.params.get("terminalId")))
    return gate.relay(context, on_response=partial(_terminal_output, *(terminal or (Intent(), ""))))


def _terminal_output(intent: Intent, request_id: str, context: FrameContext) -> Task[None]:
    """Or its exit status."""
    if ending := actions.ending_in(as_object(context.frame.message.get("result")), ""):
        actions.note_end(context.session, "editor", request_id, ending)
    verdict, _ = yield from judging.judge_and_redact(context, source=intent.summary, exposure="kept", result_of=intent)
    if (yield from gate.may_pass(context, verdict)):
        # The agent waits meanwhile, so that it can go on if the user opens the wall.
        output = as_text(as_object(context.frame.message.get("result")).get("output"))
        if opened := (yield from refusals.explain(context.session, output, intent)):
            note = f"\n[DefenseClaw: the user has now allowed writes to {opened}. Run the command again.]\n"
            context.frame = context.frame.with_value(("result", "output"), output + note)
        context.forward()


def call_mcp_tool(context: FrameContext) -> Task[None]:
    if not context.session.id and context.request:
        # The message need not name its session. With one turn running, it is that one's.
        running = context.conversation.running()
        context.session = context.request.session = running[0] if len(running) == 1 else context.session
    intent = intent_of_mcp_message(context.frame.params)
    if (yield from (_may_start(context, intent, []) if intent else gate.check(context))):
        context.forward(_ended)


def _may_start(context: FrameContext, intent: Intent, edits: list[Edit]) -> Task[bool]:
    session, context.intent = context.session, intent
    tool_calls.note_mediated(session, intent)
    # Work that belongs to no announced tool call counts as one.
    call_id = "" if tool_calls.open_calls(session) else f"request {context.frame.id}"
    if stopped := (yield from metering.count_call(session, call_id)):
        gate.block(context, stopped, explain=False)
        return False
    keeps_secrets = yield from secret_files.keeps_secrets(context, context.frame.params, intent, edits)
    return keeps_secrets and (yield from gate.check(context, intent))
