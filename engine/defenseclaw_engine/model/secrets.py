"""What became of a secret, and which values can be searched for."""

from typing import Literal

import msgspec

# Whether the model got it. Empty where that is decided elsewhere, as for a tool's output on its way to the editor.
Exposure = Literal["", "kept", "reached"]


class SecretNote(msgspec.Struct, array_like=True, gc=False):
    # Such as "a GitHub token".
    what: str
    # The file or command that it was in, with secrets masked.
    source: str
    exposure: Exposure

    @property
    def sentence(self) -> str:
        what = f"{self.what} in {self.source}" if self.source else self.what
        return f"Kept {what} from the model." if self.exposure == "kept" else f"The model got {what}."


def is_distinctive(value: str) -> bool:
    """A password such as `postgres` is also a word, and hiding it everywhere would garble the text."""
    return len(value) >= (16 if value.isalpha() and value[1:].islower() else 12 if value.isdigit() else 8)
