"""The binding commands, in process, on a rig's home."""

import json
import os
from functools import partial
from unittest import mock

from defenseclaw_engine.base.data_dir import DataDir
from defenseclaw_engine.editors.jsonc import Document
from defenseclaw_engine.launch import daemon
from defenseclaw_engine.model.binding_id import BindingId
from defenseclaw_engine.operator.adopt import plan_adopt
from defenseclaw_engine.operator.apply import apply
from defenseclaw_engine.operator.discover import detect
from defenseclaw_engine.operator.refresh import plan_refresh
from defenseclaw_engine.operator.remove import plan_remove
from defenseclaw_engine.operator.setup import SetupRequest, plan_setup
from defenseclaw_engine.operator.status import read_status
from tests.support.rig import Rig


def npm_package(modules, name, script="#!/usr/bin/env node\n", **manifest):
    """Returns its launcher."""
    (folder := modules / name).mkdir(parents=True)
    (folder / "package.json").write_text(json.dumps({"name": name, "bin": "index.js", **manifest}))
    (launcher := folder / "index.js").write_text(script)
    launcher.chmod(0o755)
    return launcher


class QuickRig(Rig):
    """What only prepares or ends a test runs in process, which saves two starts of Python each time."""

    def bind(self, mode):
        with mock.patch.dict(os.environ, self.env, clear=True):
            request = SetupRequest(BindingId("zed", "kiro"), mode=mode)
            apply(DataDir(self.data_dir), partial(plan_setup, requests=[request]))

    def stop_gateway(self):
        daemon.stop(DataDir(self.data_dir))


class Operator:
    def __init__(self, rig):
        self.rig, self.data_dir = rig, DataDir(rig.data_dir)
        rig.settings.parent.mkdir(parents=True)
        for name in "gemini", "devin":
            rig.install(name)

    def setup(self, agent="kiro", client="zed", **more):
        return apply(self.data_dir, partial(plan_setup, requests=[SetupRequest(BindingId(client, agent), **more)]))[0]

    def adopt(self, **more):
        return apply(self.data_dir, partial(plan_adopt, **more))

    def refresh(self, **more):
        return apply(self.data_dir, partial(plan_refresh, **more))

    def remove(self, *binding):
        return apply(self.data_dir, partial(plan_remove, binding=BindingId(*binding) if binding else None))

    def problems(self):
        return {str(binding.id): " ".join(binding.problems) for binding in read_status(self.data_dir).bindings}

    def modes(self):
        return {str(binding.id): binding.mode for binding in read_status(self.data_dir).bindings if binding.healthy}

    def classes(self):
        return {
            found.key: (found.kind, found.agent)
            for report in detect()
            for found in report.found
            if found.kind != "installable"
        }

    def write_entries(self, **entries):
        self.rig.settings.write_text(json.dumps({"theme": "One", "agent_servers": entries}, indent=2))

    def edit(self, pointer, value):
        self.rig.settings.write_text(Document(self.rig.settings.read_text()).set(pointer, value).text)

    def files(self):
        named = [self.rig.settings, self.rig.config, *self.data_dir.acp.glob("*"), *self.rig.settings.parent.glob("*")]
        return {path: path.read_bytes() for path in named if path.exists()}
