"""Print ordinary source files and READMEs as scan lines: python benchmarks/source_sample.py COUNT FOLDER..."""

import json
import random
import sys
from pathlib import Path

SUFFIXES = {".py", ".js", ".ts", ".md", ".rst", ".json", ".yaml", ".yml", ".toml", ".sh", ".h", ".go", ".rs"}

count, *folders = sys.argv[1:]
paths = sorted(
    path
    for folder in folders
    for path in Path(folder).rglob("*")
    if (path.suffix in SUFFIXES or path.name == "METADATA") and path.is_file() and 200 < path.stat().st_size < 200_000
)
for path in random.Random(0).sample(paths, int(count)):
    print(json.dumps({"surface": "content", "name": str(path), "text": path.read_text(errors="replace")}))
