"""A temporary home with a real gateway, real bindings and scripted traffic."""

import itertools
import os
import shlex
import signal
import sys
import tempfile
import threading
from collections.abc import Iterator
from contextlib import ExitStack, closing, suppress
from pathlib import Path
from typing import Self
from unittest.mock import patch

from defenseclaw_engine.base.data_dir import DataDir
from defenseclaw_engine.base.errors import DefenseClawError
from defenseclaw_engine.editors import EDITORS
from defenseclaw_engine.events import describe
from defenseclaw_engine.events.reader import EventReader
from defenseclaw_engine.launch import daemon
from defenseclaw_engine.launch.lock import read_lock
from defenseclaw_engine.model.binding_id import BindingId
from defenseclaw_engine.operator.apply import apply
from defenseclaw_engine.operator.port import free_port
from defenseclaw_engine.operator.setup import SetupRequest, plan_setup
from defenseclaw_tui.demo.editor import ScriptedEditor
from defenseclaw_tui.demo.scenes import FAKE_TOKEN, SCENES

_CONFIG = """\
config_version: 8
gateway:
  api_port: {port}
acp:
  profiles:
    locked:
      mode: action
      sandbox: never
      budget: {{per: day, cost_usd: 20, tokens: 5000000, tool_calls: 2000}}
    watch:
      mode: observe
"""
_BINDINGS = [SetupRequest(BindingId("zed", "kiro"), "locked"), SetupRequest(BindingId("zed", "gemini"), "watch")]
_STAND_INS = ("kiro-cli", "gemini", "opencode", "vibe-acp")
_ZED_SETTINGS = """\
// Zed settings
{
  "theme": "One Dark",
  "agent_servers": {
    "OpenCode": {
      "type": "custom",
      "command": "opencode",
      "args": ["acp"]
    },
    "Team bot": {"type": "custom", "command": "team-bot"}
  }
}
"""
_PAUSE_SECONDS = 1.2


class DemoHome:
    def __enter__(self) -> Self:
        self._stopping = threading.Event()
        with ExitStack() as stack:
            # A closed terminal must still stop the demo's gateway and remove its home.
            for number in (
                (signal.SIGHUP, signal.SIGTERM) if threading.current_thread() is threading.main_thread() else ()
            ):
                stack.callback(signal.signal, number, signal.signal(number, lambda *_: sys.exit(1)))
            self.home = Path(stack.enter_context(tempfile.TemporaryDirectory(prefix="demo-"))).resolve()
            self.data_dir = DataDir(self.home / ".defenseclaw")
            # Editors' files and agents are found through the environment, so all of it must point here.
            kept = {name: value for name, value in os.environ.items() if not name.startswith(("XDG_", "DEFENSECLAW_"))}
            own = {"HOME": str(self.home), "PATH": f"{self.home / 'bin'}{os.pathsep}{os.defpath}"}
            stack.enter_context(patch.dict(os.environ, kept | own, clear=True))
            stack.callback(daemon.stop, self.data_dir)
            self._set_up_home()
            self._cleanup = stack.pop_all()
        return self

    def __exit__(self, *_: object) -> None:
        self._stopping.set()
        self._cleanup.close()

    def _set_up_home(self) -> None:
        self.data_dir.create()
        for folder in "bin", "project":
            (self.home / folder).mkdir()
        for name in _STAND_INS:
            script = self.home / "bin" / name
            script.write_text(f"#!/bin/sh\nexec {shlex.quote(sys.executable)} -I -m defenseclaw_tui.demo.agent\n")
            script.chmod(0o755)
        (settings := EDITORS["zed"].settings_path()).parent.mkdir(parents=True)
        settings.write_text(_ZED_SETTINGS)
        self.data_dir.config.write_text(_CONFIG.format(port=free_port()))
        apply(self.data_dir, lambda draft: plan_setup(draft, _BINDINGS))
        daemon.start(self.data_dir)

    def open_editor(self, agent: str) -> ScriptedEditor:
        return ScriptedEditor(
            read_lock(self.data_dir.contract_lock("zed", agent)).entries[0].argv, self.home / "project"
        )

    def play_once(self) -> Iterator[str]:
        """Every scene in action mode, with what the store says of it."""
        with closing(self.open_editor("kiro")) as editor:
            try:
                for prompt in SCENES:
                    editor.prompt(prompt)
            except EOFError as error:
                raise DefenseClawError(f"the demo's guard stopped: {error}") from None
        daemon.stop(self.data_dir)
        reader = EventReader(self.data_dir.events)
        events = [stored.event for stored in reader.between(0, reader.id_range().stop)]
        turns = itertools.groupby((event for event in events if event.turn_id), lambda event: event.turn_id)
        for prompt, (_, turn) in zip(SCENES, turns, strict=True):
            yield f"\n> {prompt.replace(FAKE_TOKEN, '(a made-up GitHub token)')}"
            for event in turn:
                if event.evidence or event.reason:
                    what = describe.summary(event).replace(str(self.home), "~")
                    yield f"  {describe.outcome(event):<9} {event.method:<19} {' '.join([what, *event.rule_ids[:1]])}"
        yield f"\n{sum(event.frame_count for event in events)} frames were judged. No command was really run."

    def play_in_background(self) -> None:
        player = threading.Thread(target=self._play_for_ever, daemon=True)
        player.start()
        self._cleanup.callback(player.join, 15)

    def _play_for_ever(self) -> None:
        for agent in itertools.cycle(request.binding.agent for request in _BINDINGS):
            # The operator may stop the gateway or remove the binding from the console.
            with suppress(EOFError, OSError, DefenseClawError), closing(self.open_editor(agent)) as editor:
                for prompt in SCENES:
                    editor.prompt(prompt)
                    if self._stopping.wait(_PAUSE_SECONDS):
                        return
            if self._stopping.wait(_PAUSE_SECONDS):
                return
