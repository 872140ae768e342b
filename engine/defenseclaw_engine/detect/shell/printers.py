"""Programs whose output can be worked out, since it may be what another program then runs."""

import base64
import codecs
import os
import re
from contextlib import suppress

from defenseclaw_engine.detect.shell import options, values, words
from defenseclaw_engine.detect.shell.script import Call
from defenseclaw_engine.detect.shell.state import Shell, handles

_SLOT = re.compile(r"%[sbd]")


@handles("echo write-output write-host")
def echo(_: Shell, call: Call) -> str | None:
    flags = 1 if call.args and re.fullmatch(r"-[neE]+", call.args[0]) else 0
    return words.c_escapes(" ".join(call.args[flags:])) + "\n"


@handles("printf")
def printf(shell: Shell, call: Call) -> str | None:
    template, *rest = call.args or [""]
    slots = len(_SLOT.findall(template))
    if not (slots and rest):
        return words.c_escapes(" ".join([_SLOT.sub("", template), *rest]))
    # The template is used again for as long as there are arguments.
    shell.spend(len(template) * len(rest) // slots)
    remaining = iter(rest)
    return words.c_escapes(_SLOT.sub(lambda _: next(remaining, ""), template * -(-len(rest) // slots)))


@handles("which realpath readlink")
def same_thing(shell: Shell, call: Call) -> str | None:
    named = "".join(options.parse(call.args).operands[:1])
    if call.program != "which":
        return shell.path(named)
    beside_guard = [path for path in shell.workspace.guard_files if named.startswith("defenseclaw") and "/bin/" in path]
    return beside_guard[0] if beside_guard else named


@handles("dirname")
def parent(_: Shell, call: Call) -> str | None:
    path = "".join(call.args[-1:])
    return os.path.dirname(path.rstrip("/")) or "." if values.is_literal(path) else None


@handles("pwd mktemp whoami printenv set")
def known_value(shell: Shell, call: Call) -> str | None:
    known = {"pwd": shell.cwd, "mktemp": f"/tmp/tmp.{values.UNKNOWN}", "whoami": shell.variables["USER"]}
    return known.get(call.program, values.ENVIRONMENT)


@handles("base64 base32 xxd rev")
def transcode(shell: Shell, call: Call) -> str | None:
    given = options.parse(call.args, "-w -o -l -s -c")
    text = "".join(shell.read(path, call) for path in given.operands) or call.input
    if call.program != "rev" and not given.has("-d -D --decode -r"):
        return values.derived_from(text)
    if values.is_literal(text):
        with suppress(ValueError):
            if call.program == "rev":
                return text.strip()[::-1]
            packed = "".join(text.split())
            decoders = {"base64": base64.b64decode, "base32": base64.b32decode, "xxd": bytes.fromhex}
            return values.defused(decoders[call.program](packed).decode())  # type: ignore[operator]
    return values.derived_from(text, values.DECODED * (call.program != "rev"))


@handles("tr")
def translate(_: Shell, call: Call) -> str | None:
    is_rot13 = [arg.lower().strip("[]")[:6] for arg in call.args[1:2]] == ["n-za-m"]
    return codecs.encode(call.input, "rot13") if is_rot13 else call.input


@handles("pgrep pidof")
def process_ids(_: Shell, call: Call) -> str | None:
    """The process ids are unknown, so the names stand in for them, and a later `kill` is judged by those."""
    return values.UNKNOWN + "".join(options.parse(call.args).operands)
