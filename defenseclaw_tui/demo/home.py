"""A temporary home with a real gateway, real bindings and scripted traffic."""

import itertools
import os
import re
import shlex
import signal
import sys
import tempfile
import threading
from collections.abc import Iterable, Iterator
from contextlib import ExitStack, closing, suppress
from pathlib import Path
from typing import Self
from unittest.mock import patch

from defenseclaw_engine.base.data_dir import DataDir
from defenseclaw_engine.base.errors import DefenseClawError
from defenseclaw_engine.base.paths import abbreviate_home
from defenseclaw_engine.editors import EDITORS
from defenseclaw_engine.events import describe
from defenseclaw_engine.launch import daemon
from defenseclaw_engine.launch.lock import read_lock
from defenseclaw_engine.model.binding_id import BindingId
from defenseclaw_engine.operator.apply import apply
from defenseclaw_engine.operator.port import free_port
from defenseclaw_engine.operator.sessions import sessions_in
from defenseclaw_engine.operator.setup import SetupRequest, plan_setup
from defenseclaw_engine.operator.turn_files import checkpoint_of
from defenseclaw_engine.operator.undo import apply_undo, plan_undo
from defenseclaw_tui.demo.editor import ScriptedEditor, write_file
from defenseclaw_tui.demo.scenes import CLEAN_UP, FILES, SCENES, WATCH

_CONFIG = """\
config_version: 8
gateway:
  api_port: {port}
acp:
  profiles:
    locked:
      mode: action
      model_traffic: pass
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
_NOT_KEPT = re.compile(r"(?i)^(?:XDG|DEFENSECLAW|SSH|GNUPG)_?|_PROXY$")
_PROJECTS = "shop", "billing", "storefront", "reports"
_PAUSE_SECONDS = 2.5


class DemoHome:
    def __enter__(self) -> Self:
        self._stopping, self._projects = threading.Event(), itertools.count()
        self._editor: ScriptedEditor | None = None
        with ExitStack() as stack:
            # A closed terminal must still stop the demo's gateway and remove its home.
            for number in (
                (signal.SIGHUP, signal.SIGTERM) if threading.current_thread() is threading.main_thread() else ()
            ):
                stack.callback(signal.signal, number, signal.signal(number, lambda *_: sys.exit(1)))
            self.home = Path(stack.enter_context(tempfile.TemporaryDirectory(prefix="demo-"))).resolve()
            self.data_dir = DataDir(self.home / ".defenseclaw")
            # Editors' files and agents are found through the environment, so all of it must point here.
            kept = {name: value for name, value in os.environ.items() if not _NOT_KEPT.search(name)}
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
        for folder in "bin", "notes":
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
        """In a project of its own, so that any turn can still be undone."""
        round, at = divmod(next(self._projects), len(_PROJECTS))
        project = self.home / "src" / (_PROJECTS[at] + f"-{round + 1}" * bool(round))
        for name, text in FILES.items():
            write_file(project / name, text)
        self._editor = ScriptedEditor(read_lock(self.data_dir.contract_lock("zed", agent)).entries[0].argv, project)
        return self._editor

    def play(self, agent: str, prompts: Iterable[str], pause: float = 0) -> None:
        with closing(self.open_editor(agent)) as editor:
            for prompt in prompts:
                editor.prompt(prompt)
                if self._stopping.wait(pause):
                    return

    def play_once(self) -> Iterator[str]:
        """Every scene in action mode, with what the record says of it, and then an undo."""
        prompts = [prompt for prompt in SCENES if prompt != WATCH]
        try:
            self.play("kiro", prompts)
        except EOFError as error:
            raise DefenseClawError(f"the demo's guard stopped: {error}") from None
        daemon.stop(self.data_dir)
        (session,) = (known := sessions_in(self.data_dir)).newest(1)
        # A prompt that was blocked began no turn.
        turns = sorted(known.turns(session), key=lambda turn: turn.totals.first_us)
        for prompt, turn in zip(prompts, turns, strict=True):
            yield f"\n> {prompt}"
            for event in (stored.event for stored in known.actions(session, turn)):
                yield f"  {describe.outcome(event):<9} {' '.join([abbreviate_home(describe.line(event)), *event.rule_ids[:1]])}"
        plan = plan_undo(self.data_dir, checkpoint_of(self.data_dir, session, turns[prompts.index(CLEAN_UP)]))
        apply_undo(self.data_dir, plan)
        yield "\nThe clean-up script deleted more than it should. `defenseclaw undo` brought back:"
        yield from (f"  {file.name}, {os.path.getsize(file.path)} bytes" for file in plan.files)
        yield "\nThe files were real. No command was really run."

    def play_in_background(self) -> None:
        player = threading.Thread(target=self._play_for_ever, daemon=True)
        player.start()
        self._cleanup.callback(player.join, 15)
        self._cleanup.callback(self._close_editor)

    def _close_editor(self) -> None:
        if self._editor:
            self._editor.kill()

    def _play_for_ever(self) -> None:
        """The first sessions pass at once, so that there is a past to look at."""
        past = [prompt for prompt in SCENES if prompt != WATCH]
        for number, request in enumerate(itertools.cycle(_BINDINGS)):
            # The operator may stop the gateway or remove the binding from the console.
            with suppress(EOFError, OSError, DefenseClawError):
                self.play(request.binding.agent, *((past, 0) if number < len(_BINDINGS) else (SCENES, _PAUSE_SECONDS)))
            if self._stopping.wait(_PAUSE_SECONDS * (number >= len(_BINDINGS))):
                return
