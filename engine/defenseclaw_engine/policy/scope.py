"""How far an approval reaches: what an "always allow" would cover."""

import dataclasses

from defenseclaw_engine.base.paths import normal
from defenseclaw_engine.base.text import from_utf8
from defenseclaw_engine.detect.inspection import Inspection
from defenseclaw_engine.detect.shell.grant_scope import grant_of
from defenseclaw_engine.detect.shell.script import Call, Script
from defenseclaw_engine.model.verdict import Step


def steps_of(script: Script, command: bytes, inspection: Inspection) -> list[Step]:
    line, calls = from_utf8(command), [call for call in script.calls if call.spelled]
    # In another folder, or through a link, the same words reach other files.
    goes_elsewhere = any(call.program in ("cd", "pushd") for call in calls[1:]) or any(
        inspection.real_paths(touch)[:1] != [normal(touch.path)] for touch in script.touches
    )
    if goes_elsewhere:
        calls = [dataclasses.replace(call, exact_text=line) for call in calls]
    if script.is_too_complex or script.is_unparsed or not calls:
        calls.append(Call("", [], line, exact_text=line))
    folder = grant_of(calls[0]) if calls[0].program in ("cd", "pushd") else ""
    steps = dict.fromkeys((call.source, folder + grant_of(call)) for call in calls)
    return [Step(source.encode(errors="replace").decode(), grant) for source, grant in steps]
