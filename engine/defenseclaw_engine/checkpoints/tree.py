"""A saved folder is a listing of entries. Folders and files that did not change are shared between checkpoints."""

import os
from collections.abc import Iterator, Mapping
from typing import Literal, NamedTuple

import msgspec
from msgspec.structs import replace

from defenseclaw_engine.base.paths import is_within
from defenseclaw_engine.checkpoints.store import DIGEST_BYTES, Store

Kind = Literal["file", "link", "folder"]
_MAX_CACHED_LISTINGS = 1024


class Entry(msgspec.Struct, array_like=True, frozen=True, gc=False):
    kind: Kind
    mode: int
    # The digests of a file's pieces, a link's target, or the digest of a folder's listing.
    content: bytes = b""
    # A folder's are the totals of what is saved in it.
    size: int = 0
    count: int = 1
    # Equal as long as the file is untouched. Zero where that cannot be relied on.
    stamp: int = 0
    changed_ns: int = 0
    # Why its content is not saved.
    left_out: str = ""

    @property
    def is_saved_folder(self) -> bool:
        return self.kind == "folder" and not self.left_out

    @property
    def digests(self) -> list[bytes]:
        return [self.content[at : at + DIGEST_BYTES] for at in range(0, len(self.content), DIGEST_BYTES)]


class Listing(msgspec.Struct, array_like=True, gc=False):
    entries: dict[bytes, Entry]
    # Of all its saved files and links together, in their order.
    files_stamp: int = 0


# Each of a session's folders, under its real path. None if it does not exist.
Snapshot = dict[str, Entry | None]
encode = msgspec.msgpack.Encoder().encode
decode_listing = msgspec.msgpack.Decoder(Listing).decode
decode_entry = msgspec.msgpack.Decoder(Entry).decode


class Difference(NamedTuple):
    path: str
    old: Entry | None
    new: Entry | None


def is_same(one: Entry | None, other: Entry | None) -> bool:
    """What lies in a folder is compared entry by entry, and not here."""
    if one is None or other is None:
        return one is other
    if (one.kind, one.mode) != (other.kind, other.mode):
        return False
    if one.kind != "folder" and (one.left_out or other.left_out):
        return (one.size, one.changed_ns) == (other.size, other.changed_ns)
    return one.kind == "folder" or one.content == other.content


class Trees:
    def __init__(self, store: Store) -> None:
        self.store = store
        self._listings: dict[bytes, dict[str, Entry]] = {}

    def children(self, folder: Entry | None) -> Mapping[str, Entry]:
        if not (folder and folder.is_saved_folder):
            return {}
        if (found := self._listings.get(folder.content)) is None:
            if len(self._listings) >= _MAX_CACHED_LISTINGS:
                self._listings.clear()
            entries = decode_listing(self.store.get(folder.content)).entries
            found = self._listings[folder.content] = {os.fsdecode(name): entry for name, entry in entries.items()}
        return found

    def find(self, snapshot: Snapshot, path: str) -> Entry | None:
        root = root_of(snapshot, path)
        entry = snapshot.get(root)
        for name in path[len(root) :].split("/")[1:]:
            entry = self.children(entry).get(name)
        return entry

    def pieces(self, entry: Entry) -> Iterator[bytes]:
        return map(self.store.get, entry.digests) if entry.kind == "file" else iter([entry.content])

    def walk(self, path: str, entry: Entry | None) -> Iterator[tuple[str, Entry]]:
        if entry:
            yield path, entry
        for name, child in self.children(entry).items():
            yield from self.walk(f"{path}/{name}", child)

    def compare(self, path: str, old: Entry | None, new: Entry | None) -> Iterator[Difference]:
        """A folder comes before what it holds."""
        if not is_same(old, new):
            yield Difference(path, old, new)
        are_folders = old and new and old.kind == new.kind == "folder"
        if old and new and are_folders and (old.left_out or new.left_out or old.content == new.content):
            return
        before, after = self.children(old), self.children(new)
        for name in sorted(before.keys() | after.keys()):
            if before.get(name) != after.get(name):
                yield from self.compare(f"{path}/{name}", before.get(name), after.get(name))

    def compare_all(self, old: Snapshot, new: Snapshot) -> list[Difference]:
        return [found for root in old if root in new for found in self.compare(root, old[root], new[root])]

    def edited(self, snapshot: Snapshot, edits: Mapping[str, Entry | None]) -> Snapshot:
        """An edit of a folder says only that it is one, and its mode."""
        below: dict[str, set[str]] = {}
        for path in edits:
            while path not in snapshot:
                path, name = os.path.split(path)
                below.setdefault(path, set()).add(name)

        def rebuilt(path: str, old: Entry | None) -> Entry | None:
            new = edits.get(path, old)
            if not new or new.kind != "folder":
                return new and replace(new, stamp=0)
            if old and old.kind == "folder" and old.left_out:
                return replace(old, mode=new.mode)
            children = dict[str, Entry | None](self.children(old))
            children |= {name: rebuilt(f"{path}/{name}", children.get(name)) for name in below.get(path, ())}
            listing = Listing({os.fsencode(name): entry for name, entry in children.items() if entry})
            return Entry("folder", new.mode, self.store.put(encode(listing)))

        return {root: rebuilt(root, entry) for root, entry in snapshot.items()}


def root_of(roots: Mapping[str, object], path: str) -> str:
    return next((root for root in roots if is_within(path, root)), "")
