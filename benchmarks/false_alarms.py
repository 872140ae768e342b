"""Print what action mode would do with each file of {"surface", "text"} lines.

    python benchmarks/false_alarms.py [--show ACTION] FILE.jsonl...

A line may add "label": what it is an example of. Each label is then counted apart.
"""

import argparse
import json
import os
import sys
import tempfile
from collections import Counter, defaultdict
from pathlib import Path

from defenseclaw_engine.base.data_dir import DataDir
from defenseclaw_engine.operator.trial import Trial

sys.path.insert(0, str(Path(__file__).parents[1]))
from tests.support.samples import assembled

ACTIONS = ("allow", "alert", "redact", "confirm", "block")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("files", nargs="+", type=lambda name: Path(name).resolve())
    parser.add_argument("--show", action="append", default=[], choices=ACTIONS, help="list the lines with this result")
    args = parser.parse_args()
    cache = Path(tempfile.gettempdir(), f"defenseclaw-benchmark-rules-{os.getuid()}")
    cache.mkdir(mode=0o700, exist_ok=True)
    with tempfile.TemporaryDirectory() as home:
        os.environ["HOME"] = home
        Path(home, "work/project").mkdir(parents=True)
        os.chdir(Path(home, "work/project"))
        data_dir = DataDir(Path(home, ".defenseclaw"))
        data_dir.cache = cache
        trial = Trial.of_profile(data_dir)
        print(f"{'':40}{'lines':>7}" + "".join(f"{action:>16}" for action in ACTIONS))
        for file in args.files:
            counts: dict[str, Counter[str]] = defaultdict(Counter)
            for case in map(json.loads, filter(bytes.strip, file.read_bytes().splitlines())):
                verdict = trial.verdict(case["surface"], assembled(case["text"]))
                counts[case.get("label", "")][verdict.action] += 1
                if verdict.action in args.show:
                    print(
                        verdict.action,
                        *verdict.rule_ids[:1],
                        case.get("name") or repr(case["text"][:200]),
                        file=sys.stderr,
                    )
            for label, count in counts.items():
                cells = "".join(f"{count[action]:>8} {count[action] / count.total():>7.2%}" for action in ACTIONS)
                print(f"{f'{file.name} {label}':40}{count.total():>7}{cells}")


if __name__ == "__main__":
    main()
