"""What has been seen to hold on each real build. `tests/real_agents/run --record` writes the file."""

import functools
from pathlib import Path
from typing import Literal

import msgspec

Level = Literal["cataloged", "tested", "certified"]
LEVELS: dict[Level, str] = {
    "cataloged": "Listed from documents. It has not been run.",
    "tested": "The tests ran the real agent through the guard.",
    "certified": "The real editor and the real agent were run through the guard, end to end.",
}
# What the guard checks before it happens, whether or not the agent asks.
CLAIMS = ("commands", "file edits", "file reads", "secrets")
EVIDENCE_FILE = Path(__file__).with_name("evidence.json")


class Build(msgspec.Struct):
    agent: str
    version: str
    held: list[str] = []
    # The real editors that it was seen to work in.
    editors: list[str] = []


class Evidence(msgspec.Struct):
    builds: list[Build]
    version: Literal[2] = 2


@functools.cache
def builds_of(agent_id: str) -> list[Build]:
    builds = msgspec.json.decode(EVIDENCE_FILE.read_bytes(), type=Evidence).builds
    return [build for build in builds if build.agent == agent_id]


def nearest_build(agent_id: str, version: str) -> Build | None:
    def likeness(build: Build) -> tuple[bool, bool]:
        return build.version == version, build.version.partition(".")[0] == version.partition(".")[0]

    return max(reversed(builds_of(agent_id)), key=likeness, default=None)


def summary(agent_id: str) -> dict[str, str]:
    builds = builds_of(agent_id)
    editors = sorted({editor for build in builds for editor in build.editors})
    held = [name for name in builds[0].held if all(name in build.held for build in builds)] if builds else []
    shown = f"On Linux, with a scripted model: {', '.join(held)}." + "".join(f" Also in {name}." for name in editors)
    return {
        "evidence": "certified" if editors else "tested" if builds else "cataloged",
        "evidence_version": ", ".join(build.version for build in builds),
        "evidence_shown": shown if builds else "",
    }
