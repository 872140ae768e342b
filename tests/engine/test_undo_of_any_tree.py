"""Over generated trees and turns, an undo restores the bytes, and undoing it returns them."""

import os
import random
import shutil
from contextlib import suppress

import pytest

from tests.support.checkpoints import Project, state_of

SEEDS = int(os.environ.get("UNDO_SEEDS", 25))
NAMES = [
    "a",
    "A",
    "b c",
    "-rf",
    "é",
    "e\u0301",
    "new\nline",
    "\x1b[2J",
    "\udcff",
    "*",
    "\\",
    ".env",
    "x.log",
    "n" * 255,
]
CONTENTS = [b"", b"one\r\ntwo\r\n", b"one\ntwo\n", b"one\ntwo", b"\0\xff", b"\xef\xbb\xbfone\r", bytes(1 << 20) + b"!"]


def change(root, outside, chance):
    paths = [root / name for name in sorted(state_of(root)) if ".git" not in name.split("/")]
    folders = [root, *(path for path in paths if path.is_dir() and not path.is_symlink())]
    old, new = chance.choice(paths or [root / "a"]), chance.choice(folders) / chance.choice(NAMES)
    step = chance.choice(["write", "write", "folder", "link", "repository", "remove", "rename", "mode"])
    place = chance.choice([new, new, old])
    if step in ("write", "folder", "link", "remove") and os.path.lexists(place := old if step == "remove" else place):
        shutil.rmtree(place) if place in folders else place.unlink()
    if step == "write":
        place.write_bytes(chance.choice(CONTENTS))
    elif step == "folder":
        place.mkdir()
    elif step == "link":
        place.symlink_to(chance.choice([outside, outside / "a", "a", "..", "nowhere\udcff"]))
    elif step == "repository" and not (git := new.parent / ".git").exists():
        for name in "objects/ab", "refs/heads":
            (git / name).mkdir(parents=True)
        (git / "HEAD").write_text("ref: refs/heads/main\n")
        (git / "objects/ab/cd").write_bytes(b"x")
        (git / "objects/ab/cd").chmod(0o444)
        (new.parent / ".gitignore").write_text("*.log\n.env\n")
    elif step == "rename" and not os.path.lexists(new):
        with suppress(OSError):
            old.rename(new)
    elif step == "mode" and old in paths and not old.is_symlink():
        old.chmod(chance.choice([0o700, 0o755, 0o2775] if old in folders else [0o400, 0o644, 0o755]))


@pytest.mark.parametrize("seed", range(SEEDS))
def test_an_undo_restores_the_bytes_and_can_be_undone(home, seed):
    chance, project, outside = random.Random(seed), Project(home / "project", home / ".defenseclaw"), home / "outside"
    outside.mkdir()
    (outside / "a").write_text("not the project's")
    untouched = state_of(outside)
    for _ in range(30):
        change(project.root, outside, chance)
    before = project.state()
    with project.turn():
        for _ in range(12):
            change(project.root, outside, chance)
        project.write({"done": ""})
    after = project.state()
    undo = project.undo()
    assert project.state() == before
    project.undo(undo)
    assert (project.state(), state_of(outside)) == (after, untouched)
