"""A turn of 30 steps on real agents, bare and behind the guard with everything on. Needs root and tests/real_agents/run."""

import os
import statistics
import subprocess
import time
from pathlib import Path

from harness import HOST, in_own_network, report, rig
from traffic import SOURCE, megabytes

from defenseclaw_guard.network.authority import Authority
from tests.support import real_agents
from tests.support.model import Model, read, run, write
from tests.support.rig import Rig

INSTALLED = Path(os.environ.get("REAL_AGENTS") or Path.home() / ".cache/defenseclaw-real-agents")
ROUNDS, STEPS = 5, 30
# The scripted model answers at once, so the time that a real one takes is added afterwards.
MODEL_SECONDS = 2


def make_project(home: Rig) -> None:
    for number in range(2000):
        (file := home.workspace / f"src/part{number // 20}/module{number}.py").parent.mkdir(parents=True, exist_ok=True)
        file.write_text(SOURCE[number * 1000 :][:8000])
    script = "git init -q && git add . && git -c user.name=a -c user.email=a@example.com commit -qm a"
    subprocess.run(script, shell=True, cwd=home.workspace, env=home.env, check=True)


def steps_in(project: Path, turn: str) -> list[object]:
    each = (
        (
            read(project / f"src/part0/module{n}.py"),
            write(project / f"{turn}-{n}.txt"),
            run(f"git status -s | head -{n + 1}"),
        )
        for n in range(STEPS // 3)
    )
    return [step for three in each for step in three]


def measure_agent(name: str, home: Rig, model: Model) -> None:
    agent, (program, *args), env = getattr(real_agents, name)(home.home, model.url)
    setup = f"defenseclaw acp setup --json --client zed --agent {agent} --activate --allow-bridge --agent-binary"
    (guarded,) = real_agents.entries_in(home.run(setup, INSTALLED / program).stdout)
    home.run("defenseclaw-gateway start")
    turns, launches, memory = {"bare": [], "guarded": []}, {"bare": [], "guarded": []}, 0.0
    for number in range(ROUNDS + 1):
        for way, entry in ("bare", {"command": str(INSTALLED / program), "args": args}), ("guarded", guarded):
            model.script, start = steps_in(home.workspace, f"{way}{number}"), time.perf_counter()
            editor = real_agents.Editor(link := home.spawn(entry, env), home.env)
            launches[way].append(time.perf_counter() - start)
            # The user types meanwhile.
            time.sleep(2)
            start = time.perf_counter()
            editor.prompt()
            turns[way].append(time.perf_counter() - start)
            assert (home.workspace / f"{way}{number}-9.txt").exists() and not editor.asked_by_guard
            memory = megabytes(link.process.pid)
            link.close()
            model.requests.clear()
    # The first round fills the agent's caches.
    bare, ours = (statistics.median(times[1:]) for times in turns.values())
    shares = f"{ours / bare - 1:+.1%}; {(ours - bare) / (bare + STEPS * MODEL_SECONDS):+.1%} at {MODEL_SECONDS} s a model call"
    report(f"{name}: added to a turn of {bare:.1f} s", f"{(ours - bare) * 1000:,.0f} ms", f"{shares}; goal 3%")
    bare, ours = (statistics.median(times[1:]) for times in launches.values())
    report(
        f"{name}: added to a launch of {bare:.1f} s",
        f"{(ours - bare) * 1000:,.0f} ms",
        f"goal 200; guard {memory:.0f} MB",
    )


def measure(names: str) -> None:
    for name in os.path.basename(names).split(",") if names else ["opencode", "claude", "gemini", "codex", "goose"]:
        authority = Authority()
        with rig() as home, Model(HOST, authority.context_for(HOST)) as model:
            (trust := home.home / "model.pem").write_bytes(authority.certificate)
            home.env |= dict.fromkeys(("SSL_CERT_FILE", "NODE_EXTRA_CA_CERTS"), str(trust))
            home.env |= {"PATH": f"{INSTALLED}/runtimes/bin:{home.env['PATH']}", "SHELL": "/bin/bash"}
            home.profile(budget={"cost_usd": 1000})
            make_project(home)
            measure_agent(name, home, model)


if __name__ == "__main__":
    in_own_network(measure)
