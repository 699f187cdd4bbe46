"""A temporary folder that belongs to one object."""

import io
import os
import shutil
import tempfile
import weakref
from pathlib import Path
from typing import Any

from .errors import OutputError


class Folder:
    """A private temporary folder, which is removed with this object and pickles with its files."""

    def __init__(self, archive: bytes = b"", within: Path | None = None) -> None:
        if within:
            within.mkdir(parents=True, exist_ok=True)
        self.path = Path(tempfile.mkdtemp(prefix=".landca-" if within else "landca-", dir=within))
        weakref.finalize(self, _remove, self.path, os.getpid())
        if archive:
            import zipfile

            zipfile.ZipFile(io.BytesIO(archive)).extractall(self.path)

    def __reduce__(self) -> tuple[Any, ...]:
        import zipfile

        archive = io.BytesIO()
        with zipfile.ZipFile(archive, "w", zipfile.ZIP_DEFLATED, compresslevel=1) as files:
            for path in sorted(self.path.rglob("*")):
                files.write(path, path.relative_to(self.path))
        return Folder, (archive.getvalue(),)

    def copy_to(self, folder: str | os.PathLike[str]) -> Path:
        """Copy its files to a folder that is new or empty."""
        folder = Path(folder).expanduser()
        try:
            if folder.exists() and any(folder.iterdir()):
                raise FileExistsError("it has files already")
            folder.mkdir(parents=True, exist_ok=True)
            # One by one, since a copy of the whole would be as private as this folder is.
            for path in self.path.iterdir():
                (shutil.copytree if path.is_dir() else shutil.copyfile)(path, folder / path.name)
        except OSError as cause:
            raise OutputError(f"cannot save to {folder}: {cause}; choose a new folder") from cause
        return folder


def _remove(path: Path, owner: int) -> None:
    # A forked process has a copy of the object, and must leave the files to its parent.
    if os.getpid() == owner:
        shutil.rmtree(path, ignore_errors=True)
