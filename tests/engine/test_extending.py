"""A detector or an agent's adapter is one new file."""

import subprocess
import sys

from tests.support import agents_table

DETECTOR = """
from typing import Literal
from defenseclaw_engine.detect.finding import Finding
from defenseclaw_engine.detect.inspection import Hits
from defenseclaw_engine.detect.rules import Rule

class LongLineRule(Rule):
    family: Literal["long-line"]
    programs: int

class Detector:
    rule_types, needs_activity = (LongLineRule,), True

    def __init__(self, rules, cache):
        self.rules = rules

    def inspect(self, inspection):
        for rule in self.rules:
            yield from (Hits([Finding(rule, "")]) for script in inspection.scripts if len(script.calls) > rule.programs)
"""


def run_with(rig, package, name, source, code):
    """Puts the file into the package without touching the checkout."""
    (rig.home / name).write_text(source)
    setup = f"import defenseclaw_engine.{package} as package; package.__path__.append({str(rig.home)!r})\n"
    return subprocess.check_output([sys.executable, "-c", setup + code], env=rig.env, cwd=rig.workspace, text=True)


def test_a_new_detector_takes_its_family_from_a_pack(rig):
    rule = "{id: LONG, family: long-line, programs: 2, severity: high, title: Long, reason: Too long.}"
    (rig.data_dir / "own.yaml").write_text(f"rules: [{rule}]")
    rig.profile(rule_packs=["own.yaml"])
    scan = "from defenseclaw_tui.cli import main; main(['scan', '--surface', 'command', 'ls; ls; ls'])"
    assert "LONG (high)" in run_with(rig, "detect.detectors", "long_lines.py", DETECTOR, scan)


def test_a_new_adapter_is_found_by_its_agents_id(rig):
    adapter = "def arrange(arranged, cwd): arranged.argv.append('--ask')"
    launch = "from defenseclaw_engine.agents.adapter import arrange; print(arrange('devin', ['devin'], {}, '/').argv)"
    assert run_with(rig, "agents.adapters", "devin.py", adapter, launch) == "['devin', '--ask']\n"


def test_the_table_of_agents_is_the_packaged_evidence():
    assert agents_table.table() in agents_table.PAGE.read_text()
