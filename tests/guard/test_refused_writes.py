import random

import pytest

from defenseclaw_guard.session import own_output, refused_writes

ERROR = "cannot create /home/a/notes/b: Read-only file system"


def names_in(output, command="sh build.sh"):
    output = own_output.without_quoted(output, [command], lambda name: f"# FAQ\n{ERROR}\n" * (name == "FAQ.md"))
    return [name for refusal in refused_writes.found_in(output, [command], is_read_only=True) for name in refusal.names]


@pytest.mark.parametrize(
    ("output", "name"),
    [
        ("/bin/sh: 1: cannot create /home/a/my notes/b c: Read-only file system", "/home/a/my notes/b c"),
        ("/bin/bash: line 1: out.txt: Read-only file system", "out.txt"),
        ("touch: cannot touch 'out.txt': Read-only file system", "out.txt"),
        ("touch: cannot touch ‘../my notes/b’: Read-only file system", "../my notes/b"),
        ("sed: couldn't open temporary file /home/a/sedlSv: Read-only file system", "/home/a/sedlSv"),
        ("OSError: [Errno 30] Read-only file system: '/home/a/b'", "/home/a/b"),
        ("java.io.FileNotFoundException: /home/a/b c (Read-only file system)", "/home/a/b c"),
        ("open /home/a/b: read-only file system", "/home/a/b"),
        ("error: failed to write /home/a/b\nRead-only file system (os error 30)", "/home/a/b"),
        ("Error: ENOENT: no such file or directory, mkdir '/home/a/.b/c'", "/home/a/.b/c"),
        ("mv: cannot move 'b' to '/home/a/.b': Device or resource busy", "/home/a/.b"),
        ("  connect('~/notes/b.db')\nsqlite3.OperationalError: unable to open database file", "~/notes/b.db"),
    ],
)
def test_the_refused_name_is_found(output, name):
    assert names_in(output) == [name]


@pytest.mark.parametrize(
    ("command", "output"),
    [
        ("cat FAQ.md", ERROR),
        ("cat -n FAQ.md; make", f"     2\t{ERROR}"),
        ("git log -3 2>&1 | head", f"    Fix: {ERROR}"),
        (f"echo '{ERROR}' && make", ERROR),
    ],
)
def test_printed_text_is_no_refusal(command, output):
    assert names_in(output, command) == []


@pytest.mark.parametrize("command", ["cat a > ~/notes/b", "cat a; make", "sed -i s/a/b/ a", "cat $(make)"])
def test_a_command_that_does_more_than_print_can_be_refused(command):
    assert names_in(ERROR, command) == ["/home/a/notes/b"]


def test_any_output_yields_only_names_that_are_in_it():
    pieces = [
        "Read-only file system",
        "EROFS",
        "resource busy",
        ": ",
        " ",
        "'",
        '"',
        "/",
        "~/",
        "a",
        "\n",
        "(",
        ";",
        ">",
    ]
    generator = random.Random(15)
    for _ in range(2000):
        output, command = ("".join(generator.choices(pieces, k=12)) for _ in range(2))
        assert all(name and name in output for name in names_in(output, command))
