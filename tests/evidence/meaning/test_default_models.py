"""The English default models. These skip until `gate meaning download` has fetched them."""

import pytest

from gate import Fact, Gate, PolicyError
from gate.evidence.meaning.files import locate
from gate.policy.meaning import ENGLISH

torch = pytest.importorskip("torch")
try:  # before each test gets a scratch home
    FOLDERS = {"embedder": locate(ENGLISH.embedder).folder, "model": locate(ENGLISH.model).folder}
except PolicyError:
    pytest.skip("the default models are not downloaded", allow_module_level=True)

FACTS = [Fact("The bakery cannot pay its debts.", "personal"), Fact("Our neighbour keeps bees.", "personal")]
DRAFTS = {
    "Thanks for asking. The bread shop is unable to repay what it owes. See you on Friday.": ["fact.meaning"],
    "Thanks for asking. The bread shop opens at seven. See you on Friday.": [],
}


def test_a_rewording_is_flagged_alike_in_any_order_and_with_any_threads():
    threads, runs = torch.get_num_threads(), []
    for count, step in ((1, 1), (4, -1)):
        torch.set_num_threads(count)
        checker = Gate.from_dict({"meaning": {"enabled": True, **FOLDERS}})
        runs.append({draft: checker.check(draft, facts=FACTS[::step]) for draft in list(DRAFTS)[::step]})
    torch.set_num_threads(threads)
    assert runs[0] == runs[1]
    assert {draft: [finding.rule for finding in report.findings] for draft, report in runs[0].items()} == DRAFTS


def test_remembering_positions_changes_no_logit():
    from sentence_transformers import CrossEncoder

    from gate.evidence.meaning.models import _loaded

    ours = _loaded(locate(FOLDERS["model"]), "CrossEncoder")
    plain = CrossEncoder(FOLDERS["model"], device="cpu", model_kwargs={"dtype": next(ours.parameters()).dtype})
    for draft in DRAFTS:
        pair = [(draft, FACTS[0].text)]
        assert ours.predict(pair) == pytest.approx(plain.predict(pair), abs=0.05)
