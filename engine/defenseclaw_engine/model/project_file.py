"""A project's policy file, as a guard found it. A managed gateway may be unable to read the project itself."""

import msgspec

PROJECT_FILE = ".defenseclaw.yaml"


class ProjectFile(msgspec.Struct, frozen=True, cache_hash=True):
    path: str
    # Empty once the file is gone.
    data: bytes = b""
    # Why it could not be read.
    problem: str = ""
    # Each rule pack that it names, with that name.
    packs: tuple[tuple[str, "ProjectFile"], ...] = ()
    # When this text, which a running session has seen, was replaced. Zero for the present text.
    replaced_us: int = 0
