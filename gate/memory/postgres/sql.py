"""The store's statements. Whatever a user wrote is bound, so it is in no statement that the server might log.

The planner has no statistics here (see the schema), so each statement leaves it one good plan: `OFFSET 0` fixes the
order of a join, and `IS TRUE` keeps a filter from choosing the index.
"""

from collections.abc import Iterable

from gate.memory.postgres.schema import COMMON, ERASED_FROM, OWNER, POLICIES

# Sessions
TAKE_TURN = "SELECT pg_advisory_xact_lock(1195463749)"  # "GATE"
SET_REALM = "SELECT set_config('gate.realm', %(realm)s, true)"
ROLLBACK = "ROLLBACK"
FORMAT = "SELECT format FROM gate.state"
HAS_ROW_SECURITY = "SELECT row_security_active('gate.records')"
WHAT_EXISTS = """SELECT EXISTS (SELECT FROM pg_namespace WHERE nspname = 'gate'),
    EXISTS (SELECT FROM pg_tables WHERE schemaname = 'gate' AND tablename = 'state')"""
_SNAPSHOT = "REPEATABLE READ, READ ONLY"
_MODES = {
    "check": _SNAPSHOT,
    "read": _SNAPSHOT,
    "log": "READ COMMITTED; SET LOCAL synchronous_commit = off",
    "write": "READ COMMITTED",
}
_OFF = ("jit", "enable_seqscan", "enable_bitmapscan", "enable_hashjoin", "enable_mergejoin")


def begin(purpose: str, allowed: str, realm: str, seconds: float) -> str:
    """All in one round trip. Every setting ends with the transaction, so a connection keeps nobody's scope."""
    settings = dict.fromkeys(_OFF, "off") | {
        "max_parallel_workers_per_gather": "0",
        "statement_timeout": f"{seconds * 1000:.0f}",  # it covers the wait for a lock too
        "idle_in_transaction_session_timeout": "10min",
        "gate.realm": allowed,
    }
    local = "".join(f"SET LOCAL {name} = '{value}';" for name, value in settings.items())
    return f"BEGIN ISOLATION LEVEL {_MODES[purpose]}; {local} {state(realm)}"


def state(realm: str) -> str:
    tables = ",".join(f"gate.{table}" for table in POLICIES)
    return f"""SELECT format, (SELECT count(*) FROM pg_policy WHERE polrelid = ANY('{{{tables}}}'::regclass[]::oid[])),
        (SELECT json_agg(json_build_array(realm, analyser, revision)) FROM gate.realms
            WHERE realm IN ('{COMMON}', '{realm}')) FROM gate.state"""


def _among(name: str, kind: str = "text") -> str:
    return f"= ANY(%({name})s::{kind}[])"


def _within(column: str, context: str) -> str:
    # '0' is the character after '/'.
    return f"({column} >= {context} AND {column} < {context} || '0' AND starts_with({column} || '/', {context} || '/'))"


def _adding(table: str) -> str:
    return f"INSERT INTO gate.{table} SELECT * FROM json_populate_recordset(NULL::gate.{table}, %(rows)s::json)"


_IN_SCOPE = f"r.realm {_among('realms')}"
_SEEN = f"({_IN_SCOPE}) IS TRUE"
_IN_REACH = f"(%(all)s OR {_IN_SCOPE}) IS TRUE"  # without a scope, everyone's
_OWN = "(%(all)s OR r.realm = %(realm)s)"  # likewise
_NAMED = f"r.id {_among('ids')} AND {_IN_REACH}"

_RECORDS = "gate.records r LEFT JOIN LATERAL (SELECT * FROM gate.cases WHERE name = r.case_name OFFSET 0) c ON TRUE"
_ENDS = "coalesce(r.keep_until, least(r.until, c.until))"
_FIELDS = """r.id, r.text, r.context, r.source, r.time, r.step, r.owner, {}, r.corrects, r.sensitive, r.preference,
    r.keep_name, r.keep_reason, r.keep_owner, r.keep_until, r.user, r.seq"""
_RECORD = _FIELDS.format(_ENDS)
_IS_CURRENT = f"""c.closed IS NULL AND {_ENDS} >= %(today)s
    AND NOT EXISTS (SELECT FROM gate.records newer WHERE newer.corrects = r.id OFFSET 0)"""

# Records
TAKE_SEQS = "SELECT setval('gate.seqs', nextval('gate.seqs') + %(count)s) - %(count)s"
LINES = f"SELECT id, line, r.user FROM gate.records r WHERE id {_among('ids')}"
ADD_RECORDS = _adding("records")
ADD_CONTEXTS = _adding("contexts") + " ON CONFLICT DO NOTHING"
ADD_CASES = _adding("cases") + " ON CONFLICT DO NOTHING"
ANALYZE = "ANALYZE (SKIP_LOCKED) gate.records, gate.filings"
AS_WRITTEN = f"""SELECT {_FIELDS.format("r.until")} FROM gate.records r
    WHERE {_OWN} AND (%(context)s::text IS NULL OR {_within("context", "%(context)s")}) ORDER BY seq + 0"""
KEEP = f"""UPDATE gate.records r
    SET keep_name = %(name)s, keep_reason = %(reason)s, keep_owner = %(owner)s, keep_until = %(until)s
    WHERE line = (SELECT line FROM gate.records WHERE id = %(id)s) AND {_SEEN}"""
PLACES_OF = f"SELECT seq, realm, context FROM gate.records r WHERE {_NAMED}"
LABEL = f"""UPDATE gate.records r SET context = %(context)s::text, case_name = %(case)s, until = %(until)s,
    realm = CASE WHEN %(is_common)s AND preference IS NULL THEN '{COMMON}' ELSE realm END,
    "user" = CASE WHEN %(is_common)s AND preference IS NULL THEN NULL ELSE r.user END
    WHERE {_NAMED} RETURNING seq, realm, context, text"""
EXPIRED = f"""SELECT v.* FROM (
    SELECT line, max(seq) AS last FROM {_RECORDS} WHERE {_OWN} AND {_ENDS} < %(today)s GROUP BY line
) ended, LATERAL (
    SELECT {_RECORD} FROM {_RECORDS} WHERE r.line = ended.line AND (r.seq <= last AND {_OWN}) IS TRUE OFFSET 0
) v ORDER BY v.seq"""
COUNTS = f"""SELECT count(*), count(*) FILTER (WHERE context = 'unlabelled'), count(*) FILTER (WHERE ends < %(today)s),
    count(*) FILTER (WHERE is_shared AND starts_with(context, 'personal')) FROM (
        SELECT context, {_ENDS} AS ends,
            bool_or(starts_with(context, 'shared')) OVER (PARTITION BY md5(lower(text))) AS is_shared
        FROM {_RECORDS} WHERE %(all)s OR {_IN_SCOPE}) counted"""


def selected(conditions: Iterable[str], *, everyone: bool) -> str:
    """Only the conditions that are given go in, so that an index can serve them."""
    tests = {
        "ids": f"id {_among('ids')}",
        "context": _within("context", "%(context)s"),
        "source": "source = %(source)s",
    }
    scope = "TRUE" if everyone else _IN_SCOPE
    chosen = [f"({scope}) IS TRUE" if "ids" in conditions else scope, *(tests[name] for name in conditions)]
    return f"""SELECT v.* FROM (SELECT DISTINCT line + 0 AS line FROM gate.records r WHERE {" AND ".join(chosen)}) l,
        LATERAL (SELECT {_RECORD} FROM {_RECORDS} WHERE r.line = l.line AND ({scope}) IS TRUE OFFSET 0) v
        ORDER BY seq"""


# Cases
CASES = f"SELECT * FROM gate.cases WHERE %(names)s::text[] IS NULL OR name {_among('names')} ORDER BY name"
CLOSE = "UPDATE gate.cases SET closed = %(closed)s, until = %(until)s WHERE name = %(case)s"
_IS_OPEN = """NOT EXISTS (SELECT FROM gate.cases c WHERE closed IS NOT NULL
    AND c.name = split_part({0}, '/', 1) || '/' || split_part({0}, '/', 2) OFFSET 0)"""
OPEN_CONTEXTS = f"""SELECT DISTINCT name FROM unnest(%(prefixes)s::text[]) prefix, LATERAL (
    SELECT name FROM gate.contexts r WHERE {_IN_SCOPE} AND name >= prefix AND name < prefix || chr(1114111) OFFSET 0
) r WHERE {_IS_OPEN.format("r.name")} ORDER BY name"""

# Grants
ADD_GRANTS = _adding("grants")
GRANTS = """SELECT id, "to", context, fact, reason, time, until, state, r.user FROM gate.grants r
    WHERE (%(everyone)s OR realm = %(realm)s) AND (%(to)s::text IS NULL OR "to" = %(to)s) ORDER BY seq + 0"""
REVOKE = f"UPDATE gate.grants SET state = 'revoked' WHERE id {_among('ids')} AND realm = %(realm)s RETURNING id"
# A grant for one fact follows its corrections, unless they are sensitive and so need their own.
VALID_GRANTS = f"""SELECT g.id, g.to, g.context, v.id, v.sensitive FROM gate.grants g LEFT JOIN LATERAL (
    SELECT r.* FROM (SELECT seq, line FROM gate.records WHERE id = g.fact OFFSET 0) given, gate.records r
    WHERE r.line = given.line AND (r.seq = given.seq OR (r.seq > given.seq AND NOT r.sensitive)) IS TRUE AND {_SEEN}
    OFFSET 0) v ON TRUE
    WHERE g.realm = %(realm)s AND g.to {_among("contexts")} AND g.state = 'granted' AND g.until >= %(today)s
    AND {_IS_OPEN.format("g.context")} AND (g.fact IS NULL OR v.id IS NOT NULL) ORDER BY g.seq + 0, v.seq"""
PREFERENCES = f"""SELECT r.context, r.id FROM {_RECORDS}
    WHERE r.realm = %(realm)s AND r.preference IS NOT NULL AND NOT r.sensitive AND {_IS_CURRENT} ORDER BY r.seq + 0"""

# The index. A user's few filings are read through. Those of no user may be many, so they have postings too, which the
# scanner finds in the place '' and recall in their context's.
_POSTINGS_OF = f"""SELECT f.realm, p.place, p.key, f.seq, p.amount FROM gate.filings f, LATERAL (
    SELECT '' AS place, * FROM unnest(f.anchors, f.marks) a (key, amount)
    UNION ALL SELECT f.context, key, f.density FROM unnest(f.words) key
) p WHERE f.seq {_among("seqs", "bigint")} AND (f.realm IN ('{COMMON}', '{OWNER}')) IS TRUE"""
_KEYED = f"key {_among('keys', 'bigint')}"
_USERS = f"r.realm = %(realm)s AND %(realm)s <> '{OWNER}' AND %(realm)s {_among('realms')}"
ADD_FILINGS = _adding("filings")
POST = f"INSERT INTO gate.postings {_POSTINGS_OF} ORDER BY 1, 2, 3"
UNFILE = (
    f"""DELETE FROM gate.postings p USING ({_POSTINGS_OF} OFFSET 0) filed
        WHERE (p.realm, p.place, p.key, p.seq) = (filed.realm, filed.place, filed.key, filed.seq)""",
    f"DELETE FROM gate.filings WHERE seq {_among('seqs', 'bigint')}",
)
UNFILE_REALMS = tuple(f"DELETE FROM gate.{table} r WHERE {_IN_SCOPE}" for table in ("postings", "filings"))
STALE = f"SELECT realm FROM gate.realms r WHERE {_IN_SCOPE} AND analyser <> %(analyser)s"
TEXTS = f"SELECT seq, realm, context, text FROM gate.records r WHERE {_IN_SCOPE}"
SET_ANALYSER = f"UPDATE gate.realms r SET analyser = %(analyser)s WHERE {_IN_SCOPE}"
REVISE = """INSERT INTO gate.realms SELECT DISTINCT unnest(%(realms)s::text[]), %(analyser)s, %(revision)s::bigint
    ON CONFLICT (realm) DO UPDATE SET revision = excluded.revision"""

# The scanner
GUARDED = f"SELECT seq, text, context, id, sensitive FROM gate.records r WHERE {_IN_SCOPE} ORDER BY seq + 0"
REACHED = f"""SELECT reached.keys, reached.marks, v.* FROM (
    SELECT seq, array_agg(key) AS keys, array_agg(amount) AS marks FROM (
        SELECT seq, key, amount FROM gate.postings r WHERE {_IN_SCOPE} AND place = '' AND {_KEYED}
        UNION ALL SELECT seq, key, amount FROM (
            SELECT seq, unnest(anchors) AS key, unnest(marks) AS amount FROM gate.filings r WHERE {_USERS}
        ) own WHERE {_KEYED}
    ) hits GROUP BY seq HAVING sum(amount & %(share)s) >= %(enough)s
) reached, LATERAL (
    SELECT f.reach, r.seq, r.text, r.context, r.id, r.sensitive, f.packed FROM gate.records r, gate.filings f
    WHERE r.seq = reached.seq AND f.seq = reached.seq AND {_SEEN} OFFSET 0
) v"""

# Recall
_MAY_HAVE = f"""((r.context {_among("whole")} OR (r.context {_among("plain")} AND NOT r.sensitive)
    OR r.id {_among("facts")}) AND NOT r.id {_among("without")}) IS TRUE"""
LATEST = f"""SELECT v.* FROM unnest(%(realms)s::text[]) one, unnest(%(places)s::text[]) place, LATERAL (
    SELECT {_RECORD} FROM {_RECORDS} WHERE r.realm = one AND r.context = place AND {_MAY_HAVE} AND {_IS_CURRENT}
    ORDER BY r.seq DESC LIMIT %(limit)s
) v ORDER BY v.seq DESC LIMIT %(limit)s"""
RANKED = f"""SELECT v.* FROM (
    SELECT seq, sum(amount * (%(weights)s::integer[])[array_position(%(keys)s::bigint[], key)]) AS score FROM (
        SELECT seq, key, amount FROM gate.postings r WHERE {_IN_SCOPE} AND place {_among("places")} AND {_KEYED}
        UNION ALL SELECT seq, key, density FROM (
            SELECT seq, unnest(words) AS key, density FROM gate.filings r WHERE {_USERS} AND context {_among("places")}
        ) own WHERE {_KEYED}
    ) hits GROUP BY seq ORDER BY score DESC, seq DESC OFFSET 0
) ranked, LATERAL (
    SELECT {_RECORD} FROM {_RECORDS} WHERE r.seq = ranked.seq AND {_SEEN} AND {_MAY_HAVE} AND {_IS_CURRENT} OFFSET 0
) v WHERE score >= %(least)s ORDER BY score DESC, ranked.seq DESC LIMIT %(limit)s"""

# Vectors
VECTORS = f"""SELECT r.id, v.vector FROM (SELECT id, seq FROM gate.records r WHERE {_NAMED} OFFSET 0) r,
    LATERAL (SELECT vector FROM gate.vectors WHERE seq = r.seq AND embedder = %(embedder)s OFFSET 0) v"""
SET_VECTORS = f"""INSERT INTO gate.vectors SELECT r.seq, %(embedder)s, new.vector
    FROM json_to_recordset(%(rows)s::json) new (id text, vector bytea),
    LATERAL (SELECT seq FROM gate.records r WHERE r.id = new.id AND {_IN_REACH} OFFSET 0) r
    ON CONFLICT (seq, embedder) DO UPDATE SET vector = excluded.vector"""
DROP_VECTORS = f"""DELETE FROM gate.vectors v USING gate.records r WHERE r.seq = v.seq AND {_OWN} RETURNING r.realm"""

# Events
LOG = "INSERT INTO gate.events (realm, day, event, figures) VALUES (%(realm)s, %(day)s, %(event)s, %(figures)s::jsonb)"
EVENTS = f"SELECT day, event, figures FROM gate.events r WHERE {_OWN} ORDER BY seq + 0"
EXPIRE_EVENTS = "DELETE FROM gate.events WHERE day < %(day)s"
DISOWN_EVENTS = f"UPDATE gate.events SET realm = '{OWNER}' WHERE realm = %(realm)s"
UNLOG = tuple(
    f"""UPDATE gate.events SET figures = jsonb_set(figures, '{{{name}}}', (figures -> '{name}') - %(ids)s::text[])
        WHERE EXISTS (SELECT FROM jsonb_array_elements_text(figures -> '{name}') id WHERE id {_among("ids")})"""
    for name in ("records", "grants")
)

# Erasing
NOTE_GONE = "INSERT INTO gate.gone SELECT unnest(%(marks)s::bytea[]) ON CONFLICT DO NOTHING"
GONE = f"SELECT mark FROM gate.gone WHERE mark {_among('marks', 'bytea')}"
ERASE_RECORDS = f"DELETE FROM gate.records WHERE seq {_among('seqs', 'bigint')}"
ERASE_GRANTS = f"DELETE FROM gate.grants WHERE id {_among('grants')} OR fact {_among('ids')} RETURNING id"
DROP_EMPTY = (
    f"""DELETE FROM gate.contexts r WHERE {_IN_SCOPE}
        AND NOT EXISTS (SELECT FROM gate.records WHERE realm = r.realm AND context = r.name OFFSET 0)""",
    f"""DELETE FROM gate.realms r WHERE {_IN_SCOPE}
        AND NOT EXISTS (SELECT FROM gate.contexts WHERE realm = r.realm OFFSET 0)""",
    f"""DELETE FROM gate.cases c WHERE name {_among("cases")}
        AND NOT EXISTS (SELECT FROM gate.contexts r WHERE {_within("r.name", "c.name")} OFFSET 0)""",
)
NEW_TRANSACTION = "SELECT xid(pg_current_xact_id())::text"
# A rewrite copies a deleted row for as long as anything older than its deletion might ask for it.
IS_ANY_OLDER = """SELECT EXISTS (SELECT FROM (
    SELECT backend_xid FROM pg_stat_activity
    UNION ALL SELECT backend_xmin FROM pg_stat_activity WHERE datname IS NULL OR datname = current_database()
    UNION ALL SELECT xmin FROM pg_replication_slots UNION ALL SELECT transaction FROM pg_prepared_xacts
) held (oldest) WHERE age(oldest) > age(%s::xid))"""
FILES = f"""SELECT relname, relfilenode, pg_total_relation_size(oid) FROM pg_class
    WHERE relnamespace = 'gate'::regnamespace AND relname IN {ERASED_FROM}"""
