"""Matches command rules against the calls in a script."""

from collections import defaultdict
from collections.abc import Iterator, Sequence

from defenseclaw_engine.base.paths import has_more_matches
from defenseclaw_engine.base.text import to_utf8
from defenseclaw_engine.detect.finding import Finding
from defenseclaw_engine.detect.inspection import Hits, Inspection
from defenseclaw_engine.detect.rules import CommandRule, compiled
from defenseclaw_engine.detect.shell.dry_runs import is_dry_run, is_taken_back
from defenseclaw_engine.detect.shell.script import Call, too_complex
from defenseclaw_engine.detect.text.prefilter import Compiling

# Inside one argument, so that a quoted sentence can never pass for separate words and flags.
_INNER_SPACE = str.maketrans(" \t\r\n", "\x1f" * 4)


class Detector:
    rule_types, needs_activity = (CommandRule,), True

    def __init__(self, rules: Sequence[CommandRule], _compiling: Compiling) -> None:
        self._by_program: dict[str, list[CommandRule]] = defaultdict(list)
        self._by_fact: dict[str, list[CommandRule]] = defaultdict(list)
        for rule in rules:
            for program in rule.programs:
                self._by_program[program.lower()].append(rule)
            if not rule.programs:
                self._by_fact[rule.fact].append(rule)

    def inspect(self, inspection: Inspection) -> Iterator[Hits]:
        calls = [call for script in inspection.scripts for call in script.calls]
        for touch in inspection.touches:
            if inspection.subject.activity and has_more_matches(inspection.subject.activity.real_paths[touch.spelling]):
                calls.append(too_complex(touch.source or touch.path))
        if not calls:
            return
        tainted = inspection.subject.is_tainted
        found = [(rule, call.source) for call in calls for rule in self._matching(call, tainted=tainted)]
        known = {source for rule, source in found if _is_decisive(rule)}
        for rule, source in found:
            if not (rule.fallback and source in known):
                yield Hits([Finding(rule, source)])

    def _matching(self, call: Call, *, tainted: bool) -> Iterator[CommandRule]:
        rules = self._by_program.get(call.program, []) + [
            r for fact in sorted(call.facts) for r in self._by_fact.get(fact, ())
        ]
        if not rules or (call.facts <= {"upload"} and is_dry_run(call)):
            return
        words = _joined(call.args)
        for rule in rules:
            if (rule.fact and rule.fact not in call.facts) or (rule.only_when_tainted and not tainted):
                continue
            if not all(compiled(pattern).search(words) for pattern in rule.args):
                continue
            if rule.unless and _is_excused(rule, call):
                continue
            if rule.input:
                text = to_utf8("\n".join([*call.args, call.input]))
                if not any(compiled(pattern).search(text) for pattern in rule.input):
                    continue
            yield rule


def _is_decisive(rule: CommandRule) -> bool:
    return not (rule.fallback or rule.only_when_tainted) and rule.severity in ("HIGH", "CRITICAL")


def _joined(args: list[str]) -> bytes:
    """A space on both sides of every word, so that ` push ` finds exactly that word."""
    return to_utf8(f" {' '.join([arg.translate(_INNER_SPACE) for arg in args])} ")


def _is_excused(rule: CommandRule, call: Call) -> bool:
    """After `--`, a word that looks like an option is a file's name, and excuses nothing."""
    end = call.args.index("--") + 1 if "--" in call.args else len(call.args)
    words = _joined(call.args[:end] + [f"./{arg}" if arg[:1] == "-" else arg for arg in call.args[end:]])
    return any(compiled(pattern).search(words) for pattern in rule.unless) and not is_taken_back(call)
