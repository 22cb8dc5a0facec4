import shutil
import sqlite3
from contextlib import closing

import pytest

from tests.released.surface import PLACE, RELEASE


@pytest.fixture
def place(tmp_path):
    """The recorded policy, store and repository, as if the release had written them in this folder."""
    folder = tmp_path.resolve()
    shutil.copytree(RELEASE / "files", folder, dirs_exist_ok=True)
    texts = {RELEASE / "files/memory.ledger.jsonl": folder / "memory.ledger.jsonl"}
    for path in (RELEASE / "repository").rglob("*"):
        if path.is_file():
            texts[path] = folder / path.relative_to(RELEASE).as_posix().replace("/dot-", "/.")
    for source, target in texts.items():
        target.parent.mkdir(parents=True, exist_ok=True)
        target.write_bytes(source.read_bytes().replace(PLACE.encode(), bytes(folder)))
    for name in ("backup.db", "moved-backup.db"):  # a backup holds its store's path
        with closing(sqlite3.connect(folder / name)) as backup, backup:
            backup.execute("UPDATE state SET analyser = replace(analyser, ?, ?)", (PLACE, str(folder)))
    return folder
