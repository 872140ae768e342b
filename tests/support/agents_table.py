"""The table in docs/agents.md, made from the packaged evidence."""

import re

import msgspec

from defenseclaw_engine.agents.catalog import load_catalog
from defenseclaw_engine.agents.evidence import CLAIMS, EVIDENCE_FILE, Build, Evidence
from tests.support.install import ROOT

PAGE = ROOT / "docs/agents.md"
COLUMNS = (*CLAIMS, "walls", "undo", "ordinary work", "usage")


def table():
    rows = [["Agent", "Version", *map(str.capitalize, COLUMNS), "Real editor"], ["---"] * (len(COLUMNS) + 3)]
    for build in msgspec.json.decode(EVIDENCE_FILE.read_bytes(), type=Evidence).builds:
        cells = ("yes" if name in build.held else "**no**" for name in COLUMNS)
        rows.append([load_catalog().agents[build.agent].name, build.version, *cells, ", ".join(build.editors)])
    return "".join(f"| {' | '.join(row)} |\n" for row in rows)


def record(outcomes):
    """`outcomes` says, for each agent, version and column, whether it held. What an editor showed is kept."""
    old = msgspec.json.decode(EVIDENCE_FILE.read_bytes(), type=Evidence).builds
    editors = {(build.agent, build.version): build.editors for build in old}
    # So is whatever a partial run did not try, for the builds that are listed already.
    outcomes = {((build.agent, build.version), name): True for build in old for name in build.held} | outcomes
    builds = [
        Build(*key, [name for name in COLUMNS if outcomes.get((key, name))], editors.get(key, []))
        for key in sorted({key for key, _ in outcomes if key[0] in load_catalog().agents})
    ]
    lines = ",\n".join(f"    {msgspec.json.format(msgspec.json.encode(build), indent=0).decode()}" for build in builds)
    EVIDENCE_FILE.write_text(f'{{\n  "version": 2,\n  "builds": [\n{lines}\n  ]\n}}\n')
    PAGE.write_text(re.sub(r"^\| Agent \| Version.*\n(?:\|.*\n)*", table(), PAGE.read_text(), flags=re.MULTILINE))
