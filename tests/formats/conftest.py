import pytest

import gate

POLICY = {
    "version": 1,
    "audiences": {"team": {"addresses": ["*@mill.example"], "reads": ["shared/internal"]}},
    "terms": [{"id": "kestrel", "match": "Amber Kestrel"}, {"id": "other", "match": ["kırlangıç", "صقر", "Dvořák"]}],
}


@pytest.fixture
def guardian():
    return gate.Gate.from_dict(POLICY)


@pytest.fixture
def found(guardian):
    """Check a draft, and return each finding's rule and part."""

    def check(draft, **options):
        return {(finding.rule, finding.part) for finding in guardian.check(draft, **options).findings}

    return check
