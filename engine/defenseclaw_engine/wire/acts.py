"""Turns an intent into the self-contained form that the gateway judges."""

from collections.abc import Callable, Iterable

from defenseclaw_engine.acp.frames import from_utf8, to_utf8
from defenseclaw_engine.acp.intent import Intent
from defenseclaw_engine.paths import absolute
from defenseclaw_engine.wire.messages import Acts, Place

Resolver = Callable[[str], list[str]]


def acts_of(intent: Intent, place: Place, resolver: Resolver) -> Acts:
    cwd = absolute(intent.cwd, place.cwd, place.home) if intent.cwd else place.cwd
    reads = [to_utf8(absolute(path, cwd, place.home)) for path in intent.reads]
    writes = [to_utf8(absolute(path, cwd, place.home)) for path in intent.writes]
    acts = Acts(place, intent.kind, to_utf8(cwd), list(map(to_utf8, intent.commands)), reads, writes, {})
    add_real_paths(acts, reads + writes, resolver)
    return acts


def add_real_paths(acts: Acts, spellings: Iterable[bytes], resolver: Resolver) -> None:
    for spelling in spellings:
        acts.real_paths[spelling] = list(map(to_utf8, resolver(from_utf8(spelling))))
