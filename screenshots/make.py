"""Makes the console's screenshots from the demo's real traffic. Needs `rsvg-convert`, and root for the enrollment page.

python screenshots/make.py [--size 80x24] [--theme defenseclaw-light] [--out FOLDER] [--seconds 110]

The pictures show where the product is installed, so use a plain install in a folder such as /tmp/defenseclaw.
"""

import argparse
import asyncio
import os
import re
import shutil
import subprocess
import time
from pathlib import Path

from textual.pilot import Pilot

from defenseclaw_engine.base.data_dir import DataDir
from defenseclaw_engine.launch import daemon
from defenseclaw_engine.managed import enrollment
from defenseclaw_engine.managed.inventory import Selector
from defenseclaw_engine.operator.port import free_port
from defenseclaw_tui.app import Console
from defenseclaw_tui.demo.home import DemoHome

RENDERER = shutil.which("rsvg-convert") or "rsvg-convert"
SHOTS = {
    "overview": "1",
    "sessions": "8 G enter",
    "sessions-undo": "j j u",
    "detect-review": "escape 2 space a",
    "events": "escape 4",
    "policy-rules": "5 slash g i t enter",
    "budgets": "escape 7",
}
MANAGED = """\
deployment_mode: managed_enterprise
gateway: {{api_port: {port}}}
acp:
  enabled: true
  default_profile: team
  profiles:
    team: {{mode: action, allowed_clients: [zed], allowed_agents: [kiro, gemini]}}
"""


async def shoot(pilot: Pilot[None], keys: str, target: Path) -> None:
    for key in keys.split():
        await pilot.press(key)
        await pilot.pause(0.25)
    await pilot.pause(1.2)
    # The renderer ignores `textLength`, so the font must be one whose cells are as wide as Rich assumes.
    svg = re.sub(
        r"font-size: 20px", "font-size: 20.26px", pilot.app.export_screenshot().replace("Fira Code", "DejaVu Sans Mono")
    )
    svg = svg.replace("<text ", '<text xml:space="preserve" ')
    subprocess.run([RENDERER, "-o", target], input=svg.encode(), check=True)


async def tour(demo: DemoHome, args: argparse.Namespace) -> None:
    size = tuple(map(int, args.size.split("x")))
    async with Console(demo.data_dir, is_demo=True).run_test(size=size) as pilot:
        pilot.app.theme = args.theme
        for name, keys in SHOTS.items():
            await shoot(pilot, keys, args.out / f"{name}.png")
        with (demo.home / "bin/gemini").open("a") as agent:
            agent.write("# updated\n")
        await shoot(pilot, "escape 3", args.out / "bindings.png")
    if os.geteuid() == 0:
        machine = DataDir(demo.home / "machine")
        machine.create()
        machine.config.write_text(MANAGED.format(port=free_port()))
        daemon.start(machine)
        for agent_id in "kiro", "gemini":
            enrollment.enroll(machine, Selector(0, 0, str(demo.home), "zed", agent_id, "team"))
        async with Console(machine).run_test(size=size) as pilot:
            pilot.app.theme = args.theme
            await shoot(pilot, "6 e", args.out / "enrollment-form.png")
        daemon.stop(machine)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("--size", default="140x40")
    parser.add_argument("--theme", default="defenseclaw-dark")
    parser.add_argument("--out", type=Path, default=Path(__file__).parent)
    parser.add_argument("--seconds", type=float, default=110, help="how long the demo runs first")
    args = parser.parse_args()
    with DemoHome() as demo:
        demo.play_in_background()
        time.sleep(args.seconds)
        asyncio.run(tour(demo, args))


if __name__ == "__main__":
    main()
