"""Finding a data file on disk, or downloading it there."""

import os
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

import pooch

DataHome = str | os.PathLike[str] | None


@dataclass(frozen=True)
class RemoteFile:
    name: str
    base_url: str
    sha256: str

    @property
    def url(self) -> str:
        return self.base_url + self.name


def fetch_files(
    files: Sequence[RemoteFile], folder_name: str, data_home: DataHome, download: bool
) -> list[Path]:
    """Return the files' checked paths. Nothing is written where they are all present."""
    home = data_home or os.environ.get("SKSTANCE_DATA") or pooch.os_cache("skstance")
    folder = Path(home).expanduser() / folder_name
    for file in files:
        path = folder / file.name
        if path.exists():
            # pooch would overwrite it, and it may be the user's own edited copy.
            if pooch.file_hash(str(path)) != file.sha256:
                raise OSError(
                    f"{path} is not the published file: its SHA-256 checksum should be "
                    f"{file.sha256}. Move it away, or replace it with {file.url}"
                )
        elif not download:
            raise OSError(_explain_missing(files, folder, "download_if_missing is False"))
        else:
            try:
                pooch.retrieve(file.url, f"sha256:{file.sha256}", file.name, folder)
            except (OSError, ValueError) as error:
                raise OSError(_explain_missing(files, folder, str(error))) from error
    return [folder / file.name for file in files]


def _explain_missing(files: Sequence[RemoteFile], folder: Path, reason: str) -> str:
    missing = "".join(
        f"\n  {f.name}, from {f.url}" for f in files if not (folder / f.name).exists()
    )
    return (
        f"Put these files in {folder}, or point data_home or SKSTANCE_DATA at a folder that has "
        f"them in '{folder.name}':{missing}\nThey were not downloaded: {reason}"
    )
