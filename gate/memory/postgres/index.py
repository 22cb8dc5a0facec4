"""File each record when it is written, and search the files. Each realm notes the analyser that filed it."""

import os
from collections.abc import Collection, Iterable, Sequence
from hashlib import blake2b

from gate.detect.facts.window import SHARE_OF, DraftKeys
from gate.memory.analyses import ANALYSER, Analyses
from gate.memory.postgres import sql
from gate.memory.postgres.schema import COMMON, OWNER
from gate.memory.postgres.session import AT_ONCE, Session
from gate.memory.values import Candidate

Text = tuple[int, str, str, str]  # a record's seq, realm, context and text


def digest(key: str) -> int:
    """Keys are stored and asked for as numbers, so a draft's words do not travel to the server as they are."""
    return int.from_bytes(blake2b(key.encode(errors="surrogatepass"), digest_size=8).digest(), signed=True)


def file(session: Session, texts: Sequence[Text], analyses: Analyses) -> None:
    for start in range(0, len(texts), AT_ONCE):
        some = texts[start : start + AT_ONCE]
        session.insert(sql.ADD_FILINGS, (_filing(text, analyses) for text in some))
        if posted := [seq for seq, realm, _, _ in some if realm in (COMMON, OWNER)]:
            session.rows(sql.POST, seqs=posted)
    revise(session, (realm for _, realm, _, _ in texts))


def _filing(filed: Text, analyses: Analyses) -> dict[str, object]:
    seq, realm, context, text = filed
    analysis = analyses.of(text)
    return {
        "seq": seq,
        "realm": realm,
        "context": context,
        "anchors": list(map(digest, analysis.marks)),
        "marks": list(analysis.marks.values()),
        "reach": analysis.window,
        "words": list(map(digest, analysis.words)),
        "density": analysis.density,
        "packed": analysis.packed,
    }


def unfile(session: Session, seqs: list[int]) -> None:
    """A filing lists its own postings, so none stays, whichever analyser made them."""
    for statement in sql.UNFILE:
        session.rows(statement, seqs=seqs)


def revise(session: Session, realms: Iterable[str]) -> None:
    if changed := list(set(realms)):
        session.rows(sql.REVISE, realms=changed, analyser=ANALYSER, revision=int.from_bytes(os.urandom(7)))


def stale(session: Session) -> list[str]:
    """Return the realms in scope that another analyser had filed when the session began."""
    return [realm for realm, (analyser, _) in session.states.items() if analyser != ANALYSER]


def refresh(session: Session, realms: Iterable[str], analyses: Analyses) -> None:
    """File these realms anew if they need it. Call this inside a write, and before filing in them."""
    if outdated := session.column(sql.STALE, realms=list(set(realms)), analyser=ANALYSER):
        for statement in (*sql.UNFILE_REALMS, sql.SET_ANALYSER):
            session.rows(statement, realms=outdated, analyser=ANALYSER)
        file(session, session.rows(sql.TEXTS, realms=outdated), analyses)


def candidates(session: Session, realms: list[str], keys: Collection[str], enough: int) -> dict[int, Candidate]:
    """Return, by seq, the records that a draft with these keys may give away."""
    named = {digest(key): key for key in keys}
    rows = session.rows(sql.REACHED, realms=realms, keys=list(named), share=SHARE_OF[-1], enough=enough)
    return {
        seq: Candidate(*fields)
        for digests, marks, window, seq, *fields in rows
        if not isinstance(keys, DraftKeys)
        or keys.meet([(named[one], mark) for one, mark in zip(digests, marks, strict=True)], window)
    }
