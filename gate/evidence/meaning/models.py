"""The models, loaded once in a process, from local safetensors files and with none of their own code.

A text is run alone and on one thread, so that neither its neighbours nor the number of cores can change a result.
"""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from functools import cache
from typing import Any

from gate.errors import PolicyError
from gate.evidence.meaning.files import ModelFiles, locate
from gate.system.locks import Lock

Vectors = Any  # a numpy array of float32, with a unit vector in each row
_LOCAL = {"local_files_only": True, "trust_remote_code": False}
_LONGEST_TEXT = 2000  # characters; the models read fewer tokens than that
_running = Lock("the models of [meaning]")


@contextmanager
def _alone() -> Iterator[None]:
    import torch

    with _running, torch.inference_mode():
        threads = torch.get_num_threads()
        torch.set_num_threads(1)
        try:
            yield
        finally:
            torch.set_num_threads(threads)


@cache
def _loaded(files: ModelFiles, kind: str) -> Any:
    try:
        import sentence_transformers
        import torch
        from transformers.utils import logging

        logging.disable_progress_bar()
        weights = {"use_safetensors": True, "dtype": torch.float32}
        return getattr(sentence_transformers, kind)(files.folder, device="cpu", model_kwargs=weights, **_LOCAL).eval()
    except Exception as error:  # a damaged file raises whatever its parser does
        problem = f"the model does not load ({type(error).__name__}); delete it, and run `gate meaning download`"
        raise PolicyError(f"{files.folder}: {problem}") from None


def _readable(text: str) -> str:
    return " ".join(text[:_LONGEST_TEXT].encode(errors="replace").decode().split())


class Embedder:
    """Making one finds the files, or raises PolicyError. The weights are loaded on first use."""

    def __init__(self, name: str) -> None:
        self._files = locate(name)
        self.identity = self._files.identity  # vectors can be compared only if this is the same

    def encode(self, texts: Sequence[str]) -> Vectors:
        import numpy

        rows = [self._vector(text) for text in texts]
        return numpy.stack(rows) if rows else numpy.zeros((0, len(self._vector(""))), numpy.float32)

    def _vector(self, text: str) -> Any:
        with _alone():
            model = _loaded(self._files, "SentenceTransformer")
            return model.encode(_readable(text), normalize_embeddings=True, show_progress_bar=False)
