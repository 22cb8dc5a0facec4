import pytest

import gate


@pytest.fixture
def protect(write):
    """Write files under docs/ and return a Gate that guards them."""

    def make(files, *entries, **policy):
        for name, content in files.items():
            write(f"docs/{name}", content)
        audiences = {"team": {"reads": ["shared/internal"]}, "acme": {"reads": ["case/acme"]}}
        documents = list(entries) or [{"paths": ["docs/**"]}]
        return gate.Gate.from_dict({"version": 1, "audiences": audiences, "documents": documents, **policy})

    return make


@pytest.fixture
def found():
    """Return the action, rule and words of a draft's document findings."""

    def check(loaded, draft, to=None, **options):
        findings = loaded.check(draft, to, **options).findings
        return [
            (f.action, f.rule.removeprefix("document."), f.text) for f in findings if f.rule.startswith("document.")
        ]

    return check
