"""Join the `[meaning]` tables of a policy's files."""

import os
from collections.abc import Sequence

from gate.errors import PolicyError
from gate.policy.model import MeaningSettings, Policy
from gate.policy.parse import Source
from gate.system.paths import resolved

ENGLISH = MeaningSettings("sentence-transformers/all-MiniLM-L6-v2", "MoritzLaurer/DeBERTa-v3-base-mnli-fever-anli")
MULTILINGUAL = MeaningSettings(
    "sentence-transformers/paraphrase-multilingual-MiniLM-L12-v2",
    "MoritzLaurer/mDeBERTa-v3-base-xnli-multilingual-nli-2mil7",
    multilingual=True,
)
_MODEL_KEYS = ("embedder", "model")


def meaning_settings(own: Sequence[Source], found: Sequence[Source]) -> MeaningSettings | None:
    """An untrusted policy may ask for the default models, where the user's own does not ask for the stage."""
    if _is_enabled(own):
        return _joined(own)
    if not _is_enabled(found):
        return None
    for source in found:
        for key in _MODEL_KEYS:
            if source.table["meaning"][key]:
                raise PolicyError(
                    f"{source.name}: meaning.{key}: a policy that is only found may not choose a model to load;"
                    " list its folder under `trust`, name it with --policy, or remove the key"
                )
    return _joined(found)._replace(withdraws=not own)


def for_hooks(policy: Policy) -> Policy:
    """A hook starts afresh each time and would wait seconds for the models, so it has the stage only on request."""
    return policy if policy.meaning is None or policy.meaning.hooks else policy._replace(meaning=None)


def _is_enabled(sources: Sequence[Source]) -> bool:
    """Settings without the switch are an error, since their writer believes that the stage runs."""
    if all(source.table["meaning"]["enabled"] is None for source in sources):
        for source in sources:
            if any(source.table["meaning"].values()):
                raise PolicyError(f"{source.name}: meaning.enabled: it is missing; write `enabled = true`, or false")
    return any(source.table["meaning"]["enabled"] for source in sources)


def _joined(sources: Sequence[Source]) -> MeaningSettings:
    tables = [source.table["meaning"] for source in sources]
    is_english = all(language == "en" for table in tables for language in table["languages"])
    settings = (ENGLISH if is_english else MULTILINGUAL)._replace(hooks=any(table["hooks"] for table in tables))
    for source in reversed(sources):  # the first file has the last word
        table = source.table["meaning"]
        settings = settings._replace(
            embedder=_model(table["embedder"], source.folder) or settings.embedder,
            model=_model(table["model"], source.folder) or settings.model,
            seconds=table["seconds"] or settings.seconds,
        )
    return settings


def _model(written: str | None, folder: str) -> str | None:
    if written is None:
        return None
    path = resolved(folder, written)
    return path if written.startswith((".", "~")) or os.path.isabs(written) or os.path.isdir(path) else written
