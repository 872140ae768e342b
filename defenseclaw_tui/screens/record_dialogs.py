"""The record as other tools see it: one event's v8 form, an export, and the hash chain."""

import json
from pathlib import Path

from defenseclaw_engine.base.errors import DefenseClawError
from defenseclaw_engine.base.text import counted
from defenseclaw_engine.events import chain, export
from defenseclaw_engine.events.record import to_record
from defenseclaw_engine.events.schema import Stored
from defenseclaw_engine.events.view import EventView
from defenseclaw_tui.screens.forms import Field, Form
from defenseclaw_tui.screens.page import Page
from defenseclaw_tui.widgets.facts import Fact
from defenseclaw_tui.widgets.tones import marked, plain


async def show_record(page: Page, stored: Stored) -> None:
    text = json.dumps(to_record(stored), indent=2)
    await page.inform("v8 record", [plain(text, limit=50_000, lines=True)], copy=text)


def copy_record(page: Page, stored: Stored) -> None:
    page.app.copy_to_clipboard(json.dumps(to_record(stored)))
    page.say("Copied the v8 record.")


async def export_view(page: Page, view: EventView, what: str) -> None:
    form = Form("Export events", [Field("file", "File", "events.jsonl", hint=".jsonl or .csv")])
    if given := await page.app.push_screen_wait(form):
        path = Path(given["file"]).expanduser().absolute()
        if await page.confirm("Export?", [plain(f"{what} go to the new file {path}.")], "Export"):
            await page.in_thread(
                "Exporting", lambda: export.to_file(path, view.reader.between(0, view.seen_up_to, view.selection))
            )
            page.say(f"Exported to {path}.")


async def verify_chain(page: Page) -> None:
    checked = await page.in_thread("Verifying the chain", lambda: chain.verify(page.state.reader))
    if checked.problem:
        raise DefenseClawError(f"the event chain is broken: {checked.problem}")
    facts: list[Fact] = [marked(f"{counted(checked.records, 'record')} verified.", "good"), ("Head", checked.head)]
    await page.inform("The chain is whole", facts, copy=checked.head)
