"""What an operator is told of a turn, whichever ways the agent has of announcing its actions."""

import pytest

from tests.support.model import read, run, write
from tests.support.real_agents import BUILDS
from tests.support.rig import wait_for

pytestmark = pytest.mark.real_agents


@pytest.mark.parametrize("mode", ["action", "observe"])
@pytest.mark.parametrize("agent", BUILDS)
def test_each_action_is_on_the_record_once(rig, model, start, agent, mode):
    (rig.workspace / "notes.txt").write_text("hello\n")
    model.script = [read(rig.workspace / "notes.txt"), write(rig.workspace / "out.txt"), run("touch a.txt; exit 3")]
    start(agent, mode).prompt()
    (session,) = wait_for(lambda: [s for s in rig.json("defenseclaw sessions")["sessions"] if not s["running"]])
    (turn,) = rig.json("defenseclaw sessions", session["id"])["turns"]
    assert (session["project"], turn["ending"]) == (str(rig.workspace), "done")
    # These two tell only their model how a command ended, and in observe mode the guard is not on that path.
    status = "" if mode == "observe" and agent in ("gemini", "vibe3") else ", exit 3"
    shown = f"ran cat {rig.workspace}/notes.txt" if (agent, mode) == ("codex", "action") else "read notes.txt"
    lines = [action["summary"] for action in turn["actions"]]
    assert lines == [shown, "edited out.txt", f"ran touch a.txt; exit 3{status}", "also changed a.txt"]
