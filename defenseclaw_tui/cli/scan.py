"""`defenseclaw scan`: what action mode would do, with no gateway."""

import json
import sys
from typing import TYPE_CHECKING

import click

from defenseclaw_engine.base.data_dir import DataDir
from defenseclaw_engine.base.errors import DefenseClawError
from defenseclaw_engine.model.vocabulary import ACTION_RANK, SCAN_SURFACES, Action, ScanSurface
from defenseclaw_gateway.click_kit import json_option, print_json, say

if TYPE_CHECKING:
    from defenseclaw_engine.operator.trial import Trial


@click.command()
@click.argument("text", required=False)
@click.option("--surface", type=click.Choice(SCAN_SURFACES), help="What the text is. `read` and `write` take a path.")
@click.option("--jsonl", is_flag=True, help='Read {"surface", "text"} lines, and print one verdict for each.')
@click.option("--profile", help="Use this profile's packs, thresholds and exceptions. Default: the default profile.")
@click.option("--path", default="", metavar="FILE", help="The file that the text comes from, for exceptions by path.")
@click.option("--fail-on", type=click.Choice(list(ACTION_RANK)[1:]), help="Exit 1 on this action or a stronger one.")
@json_option
def scan(
    text: str | None,
    surface: ScanSurface | None,
    jsonl: bool,
    profile: str | None,
    path: str,
    fail_on: Action | None,
    as_json: bool,
) -> None:
    """Explain what action mode would do with TEXT, or with standard input. Nothing is run."""
    from defenseclaw_engine.operator.trial import Trial, report

    if jsonl == bool(surface) or (jsonl and text):
        raise click.UsageError("give --surface with a text, or --jsonl with lines on standard input")
    trial = Trial.of_profile(DataDir.default(), profile)
    for note in trial.notes:
        say(note, err=True)
    if surface is None:
        strongest = _scan_lines(trial)
    else:
        if text is None:
            text = sys.stdin.buffer.read().decode("utf-8-sig", "replace").rstrip("\r\n")
        strongest = (verdict := trial.verdict(surface, text, path=path)).action
        print_json(report(verdict)) if as_json else say("\n".join(trial.explanation(verdict)))
    if fail_on and ACTION_RANK[strongest] >= ACTION_RANK[fail_on]:
        sys.exit(1)


def _scan_lines(trial: "Trial") -> Action:
    """Returns the strongest action. A bad line gets a line of its own, so that output stays in step with input."""
    from defenseclaw_engine.operator.trial import report

    faults = []
    strongest: Action = "allow"
    for number, line in enumerate(sys.stdin.buffer, 1):
        if not line.strip():
            continue
        try:
            case = json.loads(line)
            if not (
                isinstance(case, dict) and case.get("surface") in SCAN_SURFACES and isinstance(case.get("text"), str)
            ):
                raise ValueError(f"needs a `text`, and a `surface` among {', '.join(SCAN_SURFACES)}")
            result = report(verdict := trial.verdict(case["surface"], case["text"], path=str(case.get("path") or "")))
            strongest = max(strongest, verdict.action, key=ACTION_RANK.__getitem__)
        except (ValueError, RecursionError, DefenseClawError) as error:
            cause = f"not valid JSON ({error.msg})" if isinstance(error, json.JSONDecodeError) else error
            faults.append(f"line {number}: {cause}")
            result = {"error": faults[-1]}
        click.echo(json.dumps(result))
    if faults:
        raise DefenseClawError(faults[0] + (f" (and {len(faults) - 1} more)" if len(faults) > 1 else ""))
    return strongest
