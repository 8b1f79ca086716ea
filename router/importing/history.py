"""Remember what has been imported, so that a rule which the user then removed doesn't come back unasked.

The record is a document in the project's state. It holds names and digests, and none of the project's text.
"""

import os
from dataclasses import asdict, dataclass

from router.front.codec import Json
from router.front.request import Folders
from router.front.store import Store

_DOCUMENT = "imports.json"
_MOST_ENTRIES = 1000


@dataclass
class Imported:
    kind: str  # It is "rule" or "pack".
    name: str
    sentences: list[str]  # The digests of the sentences that a rule quoted.
    config: str  # The file that it was written to.


def imported_before(folders: Folders) -> list[Imported]:
    """Return what earlier imports wrote. Whoever has deleted the whole config file starts afresh."""
    stored = _document(Store(folders.state, dry=True))["imported"]
    entries = [Imported(each["kind"], each["name"], each["sentences"], each["config"]) for each in stored]
    return [entry for entry in entries if os.path.isfile(entry.config)]


def note_imported(folders: Folders, earlier: list[Imported], new: list[Imported]) -> None:
    """Add to the record. The import itself has worked even if the state can't be written."""
    store = Store(folders.state)
    kept = [entry for entry in earlier if entry not in new]
    _document(store)["imported"] = list(map(asdict, [*kept, *new]))[-_MOST_ENTRIES:]
    store.commit()


def _document(store: Store) -> Json:
    shape: Json = {"imported": [asdict(Imported("", "", [""], ""))]}
    return store.document(_DOCUMENT, shape)
