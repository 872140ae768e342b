"""What an operator can do with one event, on whichever page shows it."""

import asyncio
from functools import partial

from textual.content import Content

from defenseclaw_engine.base.paths import abbreviate_home
from defenseclaw_engine.base.text import counted
from defenseclaw_engine.events import describe, queries
from defenseclaw_engine.events.event import Event
from defenseclaw_engine.events.exposures import OLDER_FINDINGS, exposures, has_older_findings, replaced_event
from defenseclaw_engine.events.schema import Stored
from defenseclaw_engine.events.writer import record_changes
from defenseclaw_tui.screens.page import Page
from defenseclaw_tui.widgets.facts import Fact
from defenseclaw_tui.widgets.tones import mark_of, marked, plain

_WAYS = {"client_to_agent": ", from the editor to the agent", "agent_to_client": ", from the agent to the editor"}
_TARGETS = {
    "run": "Command",
    "connect": "Host",
    "fetch": "Address",
    "tool": "Tool",
    "secret": "Found in",
    "wall": "Folder",
}
_MAX_TARGET = 1 << 15


def headline(event: Event) -> Content:
    symbol, tone = mark_of(event)
    outcome = plain(f"{symbol} {describe.outcome(event).capitalize()}. ", tone).stylize("bold")
    return outcome + (describe.who_allowed(event) if not event.flag and event.allowed_by else describe.meaning(event))


def _facts_of(event: Event) -> list[Fact]:
    target = plain(abbreviate_home(event.target), "strong", limit=_MAX_TARGET, lines=True)
    judged = f"{event.latency_us / 1000:.2f} ms, for {counted(event.frame_count, 'frame')}"
    return [
        headline(event),
        plain(""),
        (_TARGETS.get(event.verb, "Path"), target),
        ("Ended", event.ending),
        ("Why", event.reason),
        ("Matched" if event.rule_ids else "What", event.evidence * (event.evidence != event.target)),
        ("Rules", f"{', '.join(event.rule_ids)} ({event.severity.lower()})" if event.rule_ids else ""),
        ("When", f"{describe.local_time(event):%Y-%m-%d %H:%M:%S}"),
        ("Project", event.project),
        ("User", event.user),
        ("Binding", f"{describe.binding(event)}, profile '{event.profile}', {event.mode} mode" if event.mode else ""),
        ("Method", event.method and event.method + _WAYS.get(event.direction, "")),
        ("Session", event.session_id),
        ("Judged in", judged if event.frame_count else ""),
    ]


async def explain(page: Page, stored: Stored) -> None:
    await page.inform(f"Event {stored.id:,}", _facts_of(stored.event), copy=stored.event.target)


async def allow(page: Page, stored: Stored) -> None:
    from defenseclaw_engine.operator.profiles import plan_allow_event

    what = "folder" if stored.event.verb == "wall" else "host"
    await page.change(f"Always allow this {what}?", "Allow", partial(plan_allow_event, event=stored.event))


async def exempt(page: Page, stored: Stored) -> None:
    from defenseclaw_engine.operator.profiles import plan_exception

    event = (await asyncio.to_thread(queries.verdict_behind, page.state.reader, stored)).event
    await page.change("Was this a false alarm?", "Add exception", partial(plan_exception, event=event))


async def review_secrets(page: Page) -> None:
    title, found = "Secrets that reached a model", await asyncio.to_thread(exposures, page.state.reader)
    caveat = f"Release 0.1.0 did not record this. For the secrets that it found, filter Events by {OLDER_FINDINGS}"
    older: list[Fact] = [marked(caveat, "warn")] * await asyncio.to_thread(has_older_findings, page.state.reader)
    if not found:
        await page.inform(title, [marked("None on record is waiting to be replaced.", "good"), *older])
        return
    facts: list[Fact] = [plain("Their providers have had these. Replace each one that is real."), plain("")]
    for each in found:
        where = ", ".join(filter(None, [abbreviate_home(each.project), *each.bindings]))
        facts += [
            plain(f"‼ {abbreviate_home(each.what)}", "bad"),
            plain(f"  {where}; {counted(each.times, 'time')}, last {describe.moment(each.last_us)}", "quiet"),
        ]
    facts += older
    if page.state.read_only:
        await page.inform(title, facts)
    elif await page.confirm(title, facts, "Mark as replaced"):
        await page.in_thread("Saving", lambda: record_changes(page.state.data_dir, [replaced_event(found)]))
        page.state.reload()
