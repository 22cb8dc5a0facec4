"""The models, loaded once in a process, from local safetensors files and with none of their own code.

They run on one thread, and no batch mixes drafts, so neither the order of checks nor the cores can change a result.
"""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from functools import cache
from typing import Any, NamedTuple

from gate.errors import PolicyError
from gate.evidence.meaning.files import ModelFiles, locate
from gate.system.locks import Lock

Vectors = Any  # a numpy array of float32, with a unit vector in each row
_LOCAL = {"local_files_only": True, "trust_remote_code": False}
_LONGEST_TEXT = 2000  # characters; the models read fewer tokens than that
_MOST_TOKENS = 192
_BATCH = 4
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
        # bfloat16 is over twice as fast where the processor has it, and far slower where it has not.
        dtype = torch.bfloat16 if torch.cpu._is_avx512_bf16_supported() else torch.float32
        weights = {"use_safetensors": True, "dtype": dtype}
        model = getattr(sentence_transformers, kind)(files.folder, device="cpu", model_kwargs=weights, **_LOCAL)
        model.max_seq_length = min(model.max_seq_length, _MOST_TOKENS)
    except Exception as error:  # a damaged file raises whatever its parser does
        raise files.damaged(type(error).__name__) from None
    if len(model.tokenizer) <= 2 * len(model.tokenizer.all_special_tokens):  # it would read every word as unknown
        raise files.damaged("its tokenizer's files are missing")
    for layer in model.modules():
        if getattr(layer, "share_att_key", False) and getattr(layer, "pos_ebd_size", 0) * 2 > _MOST_TOKENS:
            _project_positions_once(layer.query_proj)
            _project_positions_once(layer.key_proj)
    return model.eval()


def _project_positions_once(projection: Any) -> None:
    """DeBERTa projects its constant table of positions anew for each pair, which is half of a short pair's time.

    The table is the only input with more rows than a text may have tokens.
    """
    project = projection.forward
    positions: list[Any] = []

    def forward(rows: Any) -> Any:
        if rows.shape[-2] <= _MOST_TOKENS:
            return project(rows)
        if not positions:
            positions.append(project(rows))
        return positions[0]

    projection.forward = forward


def _unit(vectors: Any) -> Vectors:
    import torch

    return torch.nn.functional.normalize(vectors.float(), dim=-1).numpy()


def _readable(text: str) -> str:
    return " ".join(text[:_LONGEST_TEXT].encode(errors="replace").decode().split())


class Embedder:
    """Making one finds the files, or raises PolicyError. The weights are loaded on first use."""

    def __init__(self, name: str) -> None:
        self._files = locate(name)
        self.identity = self._files.identity  # vectors can be compared only if this is the same

    def encode(self, texts: Sequence[str]) -> Vectors:
        import numpy

        rows = [self.encode_together([text]) for text in texts]
        return numpy.concatenate(rows) if rows else self.encode_together([""])[:0]

    def encode_together(self, texts: Sequence[str]) -> Vectors:
        """Faster, for one draft's sentences. The last digits of a vector depend on the other texts."""
        with _alone():
            model, readable = _loaded(self._files, "SentenceTransformer"), list(map(_readable, texts))
            vectors = model.encode(readable, batch_size=_BATCH, convert_to_tensor=True, show_progress_bar=False)
            return _unit(vectors)


class Entailment(NamedTuple):
    """The logit of entailment, less that of each other answer."""

    over_neutral: float
    over_contradiction: float


class Entailer:
    """Says whether a statement follows from a passage. Like `Embedder`, it loads on first use."""

    def __init__(self, name: str) -> None:
        self._files = locate(name)
        self.identity = self._files.identity

    def weigh(self, passage: str, statement: str) -> Entailment:
        with _alone():
            model = _loaded(self._files, "CrossEncoder")
            pair = _readable(passage), _readable(statement)
            logits = model.predict([pair], activation_fn=lambda raw: raw.float(), show_progress_bar=False)[0]
        labels = [label.lower() for _, label in sorted(model.config.id2label.items())]
        if sorted(labels) != ["contradiction", "entailment", "neutral"]:
            problem = "its labels are not entailment, neutral and contradiction; name such a model in [meaning]"
            raise PolicyError(f"{self._files.name}: {problem}")
        logit = dict(zip(labels, map(float, logits), strict=True))
        return Entailment(logit["entailment"] - logit["neutral"], logit["entailment"] - logit["contradiction"])
