"""The real cities' files: taken from a folder, or downloaded from a pinned commit by hash."""

import os
from dataclasses import dataclass
from pathlib import Path
from urllib.parse import quote

from railnb.data.cityfile import CityFile
from railnb.errors import InputError

HOST = "https://raw.githubusercontent.com"


@dataclass(frozen=True)
class Original:
    city: str
    file: str
    url: str
    sha256: str


def originals(city: CityFile) -> list[Original]:
    if not (origin := city.origin):
        return []
    return [
        Original(city.name, Path(path).name, f"{HOST}/{origin.revision}/{quote(path)}", digest)
        for path, digest in origin.sha256.items()
    ]


def data_folder(data: str | Path | None) -> Path:
    if given := data or os.environ.get("RAILNB_DATA"):
        return Path(given)
    import pooch

    return Path(pooch.os_cache("railnb"))


def fetch(original: Original, folder: Path) -> Path:
    """A file that is already there is used as it is. A download lands whole or not at all."""
    path = folder / original.city / original.file
    if path.is_file():
        return path
    import pooch

    try:
        downloader = pooch.HTTPDownloader(timeout=30)
        pooch.retrieve(
            original.url, f"sha256:{original.sha256}", path.name, path.parent, downloader=downloader
        )
    except (OSError, ValueError) as error:
        cause = "its hash is not the original's" if "SHA256" in str(error) else type(error).__name__
        raise InputError(
            f"Could not download {original.file} ({cause}). Get it from {original.url} "
            f"and save it as {path}, or point --data at a folder that has it."
        ) from None
    return path
