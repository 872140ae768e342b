"""The doctor's report, in a dialog."""

from collections.abc import Iterator
from typing import TYPE_CHECKING

from defenseclaw_tui.screens.page import Page
from defenseclaw_tui.widgets.facts import Fact
from defenseclaw_tui.widgets.tones import SYMBOLS, Tone, marked, plain

if TYPE_CHECKING:
    from defenseclaw_engine.operator.doctor.results import Report

_TONES: dict[str, Tone] = {"problem": "bad", "note": "warn", "ok": "good"}


async def consult(page: Page) -> None:
    def examine() -> "Report":
        from defenseclaw_engine.operator.doctor.examine import examine

        return examine(page.state.data_dir)

    report = await page.in_thread("Trying the gateway, sandbox, proxy, keys and checkpoints", examine)
    results = [result for found in report.checks.values() for result in found]
    commands = dict.fromkeys(result.commands for result in report.problems or results if result.commands)
    page.state.reload()
    await page.inform(f"Doctor: {report.summary.lower().rstrip('.')}", list(_facts(report)), copy="\n".join(commands))


def _facts(report: "Report") -> Iterator[Fact]:
    """Checks with a problem come first, so that none is below the fold."""
    for name, results in sorted(report.checks.items(), key=lambda check: all(r.level != "problem" for r in check[1])):
        for number, result in enumerate(sorted(results, key=lambda result: result.level != "problem")):
            tone, text = _TONES[result.level], marked(result.text, _TONES[result.level])
            if result.level != "problem":
                text = plain(SYMBOLS[tone], tone) + plain(text.plain[1:])
            yield "" if number else name.capitalize(), text
            yield "", result.fix
            yield from (("", plain(f"  {line}", "info")) for line in result.commands.splitlines())
