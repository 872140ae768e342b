"""The main commands and console pages, on a small home, a usual one and one of ten times that size."""

import json
import statistics
import time

from console import opened
from harness import report, rig
from traffic import SOURCE, seconds

from defenseclaw_engine.base.data_dir import DataDir
from tests.support.checkpoints import turn
from tests.support.history import append, typical
from tests.support.rig import Rig

# In tenths of the usual: 5,000 files of which a turn changes 100, 50,000 events, and 50 entries in each list of a policy.
SCALES = 1, 10, 100
COMMANDS = (
    "sessions", "sessions s1", "diff --stat", "diff", "undo --yes", "events --filter verb:change", "policy show",
    "policy check", "scan --jsonl", "acp status", "acp detect", "acp refresh", "doctor",
)  # fmt: skip
# The keys, and what shows that they have worked.
STEPS = {
    "Detect": ("2", "Entries"),
    "Bindings": ("3", "PROFILE"),
    "Events": ("4", "Filter"),
    "Policy": ("5", "default"),
    "Sessions, up to the last turn's diff": ("8", "edited by the agent"),
    "the review of its undo": ("u", "Cancel (esc)"),
}


def furnish(home: Rig, scale: int) -> None:
    for number in range(500 * scale):
        (file := home.workspace / f"part{number // 10}/module{number}.py").parent.mkdir(exist_ok=True)
        file.write_text(SOURCE[number * 50 :][:4000])
    for _ in range(scale):
        append(DataDir(home.data_dir).events, *typical(5000))
    entries = range(5 * scale)
    home.profile(
        exceptions=[{"rule": "SEC-*", "paths": [f"fixtures/{n}/**"]} for n in entries],
        network={"allow": [f"host{n}.example" for n in entries]},
        denied_paths=[f"~/private{n}" for n in entries],
    )
    tests = [{"surface": "command", "text": f"make part{n}", "action": "allow"} for n in entries]
    home.config.write_text(f"{home.config.read_text()}tests: {json.dumps(tests)}\n")
    link = home.guarded()
    time.sleep(1 + scale / 20)
    turn(link, f"for n in $(seq 0 {scale - 1}); do sed -i '1i # edited by the agent' part$n/*; done")
    time.sleep(1 + scale / 50)


def timings(scale: int) -> dict[str, float]:
    with rig() as home:
        furnish(home, scale)
        lines = "".join(f"{json.dumps({'surface': 'command', 'text': f'make part{n}'})}\n" for n in range(100 * scale))
        with opened(home) as terminal:
            took = {"Console: launch": terminal.seconds_until("Protected")}
            for name, (keys, shown) in STEPS.items():
                terminal.rest(2)
                took[f"Console: {name}"] = terminal.seconds_until(shown, keys)
        for command in COMMANDS:
            runs = (seconds(lambda c=command: home.run(f"defenseclaw {c}", stdin=lines)) for _ in range(3))
            took[f"defenseclaw {command}"] = statistics.median(runs)
        return took


def measure() -> None:
    small, usual, large = map(timings, SCALES)
    for work, took in usual.items():
        report(work, f"{took * 1000:,.0f} ms", f"small {small[work] * 1000:,.0f}; ten times {large[work] * 1000:,.0f}")


if __name__ == "__main__":
    measure()
