"""Where a model's files lie. Only `download` uses the network."""

import hashlib
import json
import os
from glob import escape, glob
from importlib.util import find_spec
from typing import NamedTuple

from gate.errors import PolicyError
from gate.system.userdirs import data_dir, write_private

_DOWNLOAD = "run `gate meaning download` with this policy"
# No code and no pickle is fetched.
_WANTED = ["*.json", "model.safetensors", "model-*.safetensors", "vocab.txt", "merges.txt", "*.model"]
_UNWANTED = ["onnx/*", "openvino/*"]


class ModelFiles(NamedTuple):
    name: str
    revision: str  # the hub's commit; for a folder, a digest of its files' names, sizes and times
    folder: str

    @property
    def identity(self) -> str:
        return f"{self.name}@{self.revision}"

    def damaged(self, cause: str) -> PolicyError:
        remedy = "copy it again, whole" if self.name == self.folder else f"delete it, and {_DOWNLOAD}"
        return PolicyError(f"{self.folder}: the model does not load ({cause}); {remedy}")


def require_extra() -> None:
    if find_spec("sentence_transformers") is None:
        raise PolicyError('[meaning] is enabled, but its packages are missing; pip install "presend-gate[meaning]"')


def locate(name: str) -> ModelFiles:
    """Return a folder's files, or a hub model's at the recorded revision, or else at the one in the hub's cache."""
    require_extra()
    if os.path.isabs(name):
        if not _has_weights(name):
            raise PolicyError(f"{name}: no model with safetensors weights is in this folder; correct [meaning]")
        return ModelFiles(name, _digest(name), name)
    from huggingface_hub import try_to_load_from_cache

    try:
        config = try_to_load_from_cache(name, "config.json", revision=_recorded().get(name))
    except ValueError:
        raise PolicyError(f"{name}: neither a folder nor a model's name, such as owner/model; correct it") from None
    if not isinstance(config, str) or not _has_weights(folder := os.path.dirname(config)):
        raise PolicyError(f"{name}: [meaning] needs this model, which is not on this machine; {_DOWNLOAD}")
    return ModelFiles(name, os.path.basename(folder), folder)


def download(name: str, *, update: bool = False) -> ModelFiles:
    """Fetch the recorded revision, or the newest if there is none or `update` is set, and record it."""
    require_extra()
    if not os.path.isabs(name):
        from huggingface_hub import snapshot_download

        revision = None if update else _recorded().get(name)
        try:
            folder = snapshot_download(name, revision=revision, allow_patterns=_WANTED, ignore_patterns=_UNWANTED)
        except Exception as error:  # the hub's client raises its own errors and those of its HTTP library
            problem = f"the download failed ({type(error).__name__}); check the name and the connection"
            raise PolicyError(f"{name}: {problem}") from None
        if not _has_weights(folder):
            raise PolicyError(f"{name}: it has no safetensors weights, and no others are loaded; choose another model")
        write_private(_record_path(), json.dumps(_recorded() | {name: os.path.basename(folder)}, indent=2).encode())
    return locate(name)


def _record_path() -> str:
    return os.path.join(data_dir(), "models.json")


def _recorded() -> dict[str, str]:
    try:
        with open(_record_path(), "rb") as file:
            return {name: str(revision) for name, revision in json.load(file).items()}
    except (FileNotFoundError, NotADirectoryError):
        return {}
    except (OSError, ValueError, AttributeError):
        raise PolicyError(f"{_record_path()}: it cannot be read; delete it, and {_DOWNLOAD}") from None


def _has_weights(folder: str) -> bool:
    return any(map(os.path.isfile, glob(os.path.join(escape(folder), "*.safetensors"))))


def _digest(folder: str) -> str:
    paths = sorted(filter(os.path.isfile, glob(os.path.join(escape(folder), "**"), recursive=True)))
    stamps = [(path, os.path.getsize(path), os.path.getmtime(path)) for path in paths]
    return hashlib.sha256(ascii(stamps).encode()).hexdigest()[:16]
