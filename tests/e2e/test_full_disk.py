"""Checkpoints and undo on a real disk that fills up."""

import os
import subprocess
from contextlib import suppress

import pytest

from tests.support.checkpoints import state_of, turn

pytestmark = pytest.mark.skipif(os.geteuid() != 0, reason="mounting a small disk needs root")


@pytest.fixture
def small_disk():
    mounted = []

    def mount(folder):
        folder.mkdir(exist_ok=True)
        subprocess.run(["mount", "-t", "tmpfs", "-o", "size=4m,mode=700", "tmpfs", folder], check=True)
        mounted.append(folder)
        return folder / "filler"

    yield mount
    for folder in mounted:
        subprocess.run(["umount", "--lazy", folder], check=True)


def fill(filler):
    with suppress(OSError):
        filler.write_bytes(bytes(5 << 20))


@pytest.mark.parametrize("when", ["before", "during"])
def test_a_turn_goes_on_without_room_for_its_checkpoint_and_the_next_can_be_undone(rig, small_disk, when):
    filler = small_disk(rig.data_dir / "checkpoints")
    link = rig.guarded()
    assert turn(link, "echo one > draft.txt") == ""
    (rig.workspace / "photo").write_bytes(os.urandom(300_000))
    if when == "before":
        fill(filler)
    told = turn(link, "head -c 300000 /dev/urandom > made", meanwhile=lambda: fill(filler))
    assert ("could not save a checkpoint" if when == "before" else "could not save the end") in told
    filler.unlink()
    before = state_of(rig.workspace)
    assert turn(link, "rm photo made draft.txt") == ""
    rig.run("defenseclaw undo --yes")
    assert state_of(rig.workspace) == before


def test_an_undo_without_room_changes_nothing_and_works_once_there_is(rig, small_disk):
    filler = small_disk(rig.workspace)
    for name in "abc":
        (rig.workspace / name).write_bytes(os.urandom(300_000))
    before, link = state_of(rig.workspace), rig.guarded()
    turn(link, "rm a b; echo short > c; touch d")
    fill(filler)
    os.truncate(filler, filler.stat().st_size - 400_000)
    full = state_of(rig.workspace)
    assert "No space left" in rig.run("defenseclaw undo --yes", status=1).stderr
    assert state_of(rig.workspace) == full
    filler.unlink()
    rig.run("defenseclaw undo --yes")
    assert state_of(rig.workspace) == before
