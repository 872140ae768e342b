"""What became of a secret, and which values can be searched for."""

import re
from typing import Literal

import msgspec

# Whether the model got it. Empty where that is decided elsewhere, as for a tool's output on its way to the editor.
Exposure = Literal["", "kept", "reached"]


_WORDS = re.compile(r"(?:(?:[A-Za-z][a-z]*|[A-Z]+)\d*|\d+)(?:[_./ -](?:(?:[A-Za-z][a-z]*|[A-Z]+)\d*|\d+))+")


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
    """A password such as `postgres` or `shop_api` is also a name, and hiding it everywhere would garble the text."""
    if _WORDS.fullmatch(value):
        return len(value) >= 20 and not re.search(r"\.\w{2,4}\Z", value)
    return len(value) >= (12 if value.isdigit() or re.fullmatch(r"[A-Z]?[a-z]+", value) else 8)
