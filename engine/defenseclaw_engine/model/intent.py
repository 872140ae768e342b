"""What an agent means to do: the commands, files and addresses in one request."""

from typing import NamedTuple

import msgspec

WRITING_KINDS = ("edit", "delete", "move")


class Intent(msgspec.Struct):
    kind: str = ""
    commands: list[str] = []
    reads: list[str] = []
    writes: list[str] = []
    cwd: str = ""
    urls: list[str] = []
    # A patch that also deletes or moves some.
    removes_files: bool = False
    # A title may be the command or may only describe it.
    command_is_title: bool = False
    # The command is a title that ends in an ellipsis, or part of the input is nested too deeply to read.
    is_cut: bool = False
    # The commands are the ways in which an editor might read one command.
    is_one_command: bool = False
    # The command stands for a call of Kiro's AWS tool, which is trusted apart from its shell.
    is_aws_tool: bool = False

    @property
    def summary(self) -> str:
        """Its first command, file or address."""
        return next(iter(self.commands + self.writes + self.reads + self.urls), "")

    @property
    def subjects(self) -> set[tuple[str, str]]:
        groups = ("run", self.commands), ("read", self.reads), ("write", self.writes)
        return {(verb, subject) for verb, subjects in groups for subject in subjects}


class Edit(NamedTuple):
    """With no old text, the new one is the whole file."""

    path: str
    old: str
    new: str
