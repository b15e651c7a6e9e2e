"""Download the public data sets. Nothing else in the library uses the network."""

import logging
from pathlib import Path

import pooch
import requests

from crowdworth.datasets.cache import DATA_VARIABLE, data_folder, is_intact
from crowdworth.datasets.registry import FILES, File
from crowdworth.errors import CheckFailed, InputError
from crowdworth.progress import Progress

__all__ = ["data_folder", "fetch"]

TIMEOUT_SECONDS = 30.0


def fetch(progress: Progress | None = None) -> list[Path]:
    """Download whichever files are missing or damaged, and return the paths of all.

    A file gets its name only once its checksum is right. Intact files need no network and no write.
    """
    for done, file in enumerate(FILES, 1):
        if not is_intact(file):
            _download(file, data_folder())
        if progress:
            progress(done, len(FILES))
    return [data_folder() / file.name for file in FILES]


def _download(file: File, folder: Path) -> None:
    failed = f"Could not download {file.name} from {file.url}"
    again = "and run `crowdworth fetch` again"
    # pooch would write over the progress bar.
    log = pooch.get_logger()
    level = log.level
    log.setLevel(logging.ERROR)
    try:
        folder.mkdir(parents=True, exist_ok=True)
        if (folder / file.name).is_dir():
            raise IsADirectoryError(0, "a folder has that name")
        downloader = pooch.HTTPDownloader(timeout=TIMEOUT_SECONDS)
        pooch.retrieve(file.url, file.sha256, file.name, folder, downloader=downloader)
    except requests.HTTPError as error:
        status = getattr(error.response, "status_code", "error")
        raise InputError(
            f"{failed}: the server answered HTTP {status}. Try later, or put a copy in {folder}."
        ) from None
    except (requests.exceptions.ChunkedEncodingError, requests.exceptions.ContentDecodingError):
        raise InputError(f"{failed}: the download was cut off. Check the network, {again}.") from None
    except requests.RequestException:
        raise InputError(f"{failed}: the server did not answer. Check the network, {again}.") from None
    except OSError as error:
        raise InputError(
            f"Cannot write {file.name} in {folder}: {error.strerror or 'permission denied'}. "
            f"Set {DATA_VARIABLE} to a folder that you can write to."
        ) from None
    except ValueError:
        raise CheckFailed(
            f"What came from {file.url} does not have the checksum of {file.name}, and was discarded. "
            f"Check for a proxy or a login page, {again}."
        ) from None
    finally:
        log.setLevel(level)
