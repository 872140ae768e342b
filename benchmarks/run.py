"""The main speed and memory figures, beside their goals and peers. Linux only; it takes about five minutes."""

import argparse
import os
import subprocess
import sys
from pathlib import Path

import console
import credentials
import dense_text
import events
import ledger
import peer
import traffic
from harness import rig

from defenseclaw_engine.base.data_dir import DataDir

parser = argparse.ArgumentParser(description=__doc__)
parser.add_argument("--peer", help="the `agentguard` command of agentguard-mcp 0.2.0, in an environment of its own")
parser.add_argument("--srt", help="the `srt` command of sandbox-runtime")
parser.add_argument("--mitmdump", help="the `mitmdump` command of mitmproxy")
peer.measure((args := parser.parse_args()).peer)
traffic.measure()
dense_text.measure([])
with rig() as home:
    events.fill(DataDir(home.data_dir))
    events.measure(DataDir(home.data_dir))
    console.measure(home)
ledger.main()
if os.geteuid() == 0:
    credentials.main()
    for script, peer_command in ("sandbox.py", args.srt), ("model_traffic.py", args.mitmdump):
        subprocess.run([sys.executable, Path(__file__).with_name(script), peer_command or ""], check=True)
