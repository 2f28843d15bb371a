"""Finding a pretrained model's files, on the Hugging Face hub or in a folder."""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from http import HTTPStatus
from pathlib import Path
from typing import Any

from hashbench.core.errors import InputError


@dataclass(frozen=True)
class ModelFiles:
    name: str
    """A name on the hub, or the absolute path of a folder."""
    revision: str | None
    """The revision on the hub. For a folder it is a digest of the files, which is only recorded."""
    download: bool
    """Whether files that are not on this machine may be downloaded."""

    @property
    def is_folder(self) -> bool:
        return Path(self.name).is_absolute()

    def options(self) -> dict[str, Any]:
        """Return the arguments with which a library loads these files, and runs no code among them."""
        return {
            "revision": None if self.is_folder else self.revision,
            "local_files_only": not self.download,
            "trust_remote_code": False,
        }

    def find(self, file: str) -> Path | None:
        """Return the path of one of the files, or None if it cannot be had."""
        from huggingface_hub.errors import EntryNotFoundError

        try:
            return self._fetch(file)
        except EntryNotFoundError:
            return None

    def is_unknown(self, file: str) -> bool:
        """Return whether the file is not on this machine, and the hub cannot be asked if it exists."""
        from huggingface_hub import try_to_load_from_cache
        from huggingface_hub.errors import EntryNotFoundError, LocalEntryNotFoundError

        try:
            self._fetch(file)
        except LocalEntryNotFoundError as error:
            answer = getattr(error.__cause__, "response", None)
            if answer is not None and answer.status_code == HTTPStatus.NOT_FOUND:
                return False  # A mirror has said that there is no such file, though not in the hub's own way.
            # The cache keeps a mark for each file that the hub has said does not exist.
            return try_to_load_from_cache(self.name, file, revision=self.revision) is None
        except EntryNotFoundError:
            return False
        return False

    def _fetch(self, file: str) -> Path | None:
        from huggingface_hub import hf_hub_download

        if self.is_folder:
            path = Path(self.name, file)
            return path if path.is_file() else None
        return Path(
            hf_hub_download(self.name, file, revision=self.revision, local_files_only=not self.download)
        )

    def describe(self, preprocessing: str) -> dict[str, Any]:
        """Return what is stored with an encoder's vectors: its name, revision and preprocessing."""
        if self.is_folder:
            return {"name": Path(self.name).name, "revision": self.revision, "preprocessing": preprocessing}
        first_file = self.find("config.json") or self.find("modules.json")
        assert first_file
        # The hub's cache keeps a model's files in a folder that is named for the revision.
        return {"name": self.name, "revision": first_file.parent.name, "preprocessing": preprocessing}

    @contextmanager
    def loading(self) -> Iterator[None]:
        """Turn any failure to load the model into an InputError that says what to check."""
        try:
            yield
        except InputError:
            raise
        except Exception as error:  # The hub's client and the libraries raise many kinds.
            if "trust_remote_code" in str(error):
                raise InputError(
                    f"the encoder {self.name} needs code from its own repository, which hashbench never "
                    "runs. Name another model."
                ) from None
            raise InputError(
                f"cannot load the encoder {self.name}: {short_cause(error)}\n"
                "Check the name on the Hugging Face hub, and this machine's network. If there is no "
                "network, copy the model to this machine and give its folder in place of the name."
            ) from None


def short_cause(error: Exception) -> str:
    return " ".join(str(error).split())[:300]
