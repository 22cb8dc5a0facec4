"""Every SQL statement of the store. A list is bound as one JSON array, so no statement is built from data.

The schema here is format 1; `formats` has what format 2 adds. A statement reads `user` only as `alias.user`.
"""

from collections.abc import Collection

from gate.memory.users import COMMON_KINDS

APPLICATION_ID = 0x47415445  # "GATE": the git hooks know a store by it

_IS_CONTEXT = """(
    {0} IN ('personal', 'project', 'shared', 'case', 'public', 'unlabelled')
    OR {0} GLOB 'personal/?*' OR {0} GLOB 'project/?*' OR {0} GLOB 'shared/?*' OR {0} GLOB 'case/?*')"""

SCHEMA = f"""
PRAGMA application_id = {APPLICATION_ID};
PRAGMA user_version = 1;
CREATE TABLE state (analyser TEXT NOT NULL, revision INTEGER NOT NULL);
INSERT INTO state VALUES ('', random());
CREATE TABLE records (
    seq INTEGER PRIMARY KEY,
    id TEXT NOT NULL UNIQUE,
    text TEXT NOT NULL CHECK (text <> ''),
    context TEXT NOT NULL CHECK {_IS_CONTEXT.format("context")},
    source TEXT NOT NULL,
    time TEXT NOT NULL,
    step TEXT NOT NULL,
    owner TEXT NOT NULL,
    until TEXT NOT NULL,
    corrects TEXT,
    sensitive INTEGER NOT NULL,
    preference TEXT,
    keep_name TEXT, keep_reason TEXT, keep_owner TEXT, keep_until TEXT,
    line TEXT NOT NULL,
    CHECK (coalesce(keep_name, keep_reason, keep_owner, keep_until) IS NULL
        OR keep_name || keep_reason || keep_owner || keep_until IS NOT NULL)
);
CREATE INDEX records_by_context ON records (context);
CREATE INDEX records_by_line ON records (line);
CREATE INDEX preferences ON records (preference) WHERE preference IS NOT NULL;
CREATE UNIQUE INDEX corrections ON records (corrects) WHERE corrects IS NOT NULL;
CREATE TRIGGER append_only BEFORE UPDATE OF seq, id, text, source, time, step, owner, corrects, sensitive, line
    ON records BEGIN SELECT RAISE(ABORT, 'append-only'); END;
CREATE TRIGGER labelled_once BEFORE UPDATE OF context, until ON records WHEN old.context <> 'unlabelled'
    BEGIN SELECT RAISE(ABORT, 'append-only'); END;
CREATE TABLE contexts (place INTEGER PRIMARY KEY, name TEXT NOT NULL UNIQUE, closed TEXT, until TEXT);
CREATE TABLE grants (
    id TEXT PRIMARY KEY,
    recipient TEXT NOT NULL CHECK {_IS_CONTEXT.format("recipient")},
    context TEXT NOT NULL CHECK {_IS_CONTEXT.format("context")},
    fact TEXT,
    reason TEXT NOT NULL CHECK (reason <> ''),
    time TEXT NOT NULL,
    until TEXT NOT NULL,
    state TEXT NOT NULL CHECK (state IN ('granted', 'declined', 'revoked')),
    CHECK (NOT (context GLOB 'personal*' AND recipient GLOB 'shared*'))
);
CREATE INDEX grants_by_recipient ON grants (recipient);
"""
# `line` is the id of a fact's first version, which its corrections share. `contexts` has a row for each context that
# holds a record; closing a case marks its own row and those below it.

# Tables named index_* are derived from the texts, by the analyser that `state` names. They are no part of the format:
# a gate that finds another analyser's drops them unread. Raise INDEX_LAYOUT when they, or their blobs, change.
INDEX_LAYOUT = 2
INDEX_SCHEMA = (
    """CREATE TABLE index_postings (
        key TEXT NOT NULL, place INTEGER NOT NULL, block INTEGER NOT NULL,
        seqs BLOB NOT NULL, amounts BLOB NOT NULL, checksum INTEGER NOT NULL)""",
    # No checksum can vouch for a row that a damaged tree fails to find, so each search is counted in a second tree.
    "CREATE UNIQUE INDEX postings_by_key ON index_postings (key, place, block)",
    "CREATE INDEX postings_by_place ON index_postings (place, key)",
    "CREATE TABLE index_windows (seq INTEGER PRIMARY KEY, words INTEGER NOT NULL, negated INTEGER NOT NULL)",
    "CREATE TABLE index_profiles (seq INTEGER PRIMARY KEY, packed BLOB NOT NULL, checksum INTEGER NOT NULL)",
)
INDEX_DROPS = """SELECT printf('DROP TABLE "%w"', name) FROM sqlite_master
    WHERE type = 'table' AND name GLOB 'index_*' AND name <> 'index_vectors'"""

# Vectors owe nothing to the analyser and are slow to make, so they outlast a rebuild; another layout takes another
# name. A gate that does not know them drops them with the other index_* tables, so its `forget` leaves none behind.
VECTORS_SCHEMA = """CREATE TABLE IF NOT EXISTS index_vectors (
    id TEXT NOT NULL, embedder TEXT NOT NULL, vector BLOB NOT NULL, checksum INTEGER NOT NULL, UNIQUE (id, embedder))"""
HAS_VECTORS = "SELECT 1 FROM sqlite_master WHERE name = 'index_vectors'"
DROP_VECTORS = "DROP TABLE IF EXISTS index_vectors"

# The copy of the ledger is optional, so a store has the same format with it and without it.
LEDGER_SCHEMA = "CREATE TABLE IF NOT EXISTS ledger (line BLOB NOT NULL UNIQUE)"
HAS_LEDGER = "SELECT 1 FROM sqlite_master WHERE name = 'ledger'"
LEDGER_LINES = "SELECT CAST(line AS BLOB) FROM ledger ORDER BY rowid"
ADD_LEDGER_LINE = "INSERT OR IGNORE INTO ledger VALUES (?)"
DROP_LEDGER = "DROP TABLE IF EXISTS ledger"

# A rollback journal, unlike a write-ahead log, lets a check read without creating a file, and keeps no old page.
SET_UP = "PRAGMA trusted_schema = OFF; PRAGMA temp_store = MEMORY; PRAGMA secure_delete = ON;"
SET_UP_READER = "PRAGMA query_only = ON; PRAGMA cell_size_check = ON;"
# Changes stay in memory until the commit, so that checks can go on during a long import. This is said with a
# number of pages, since OFF cannot be undone inside a transaction; SQLite takes a multiple of 256 for OFF.
SET_UP_WRITER = "PRAGMA cache_spill = 2000000001; PRAGMA cache_size = -32768;"
WRITE_AS_IT_COMES = "PRAGMA cache_spill = 1"
SET_UP_SCRATCH = "PRAGMA journal_mode = OFF"
IDENTITY = "SELECT application_id, user_version FROM pragma_application_id, pragma_user_version"
FORMAT = "PRAGMA user_version"
VERIFY = "PRAGMA integrity_check(1)"
BEGIN_READ, BEGIN_WRITE, COMMIT, ROLLBACK, COMPACT = "BEGIN", "BEGIN IMMEDIATE", "COMMIT", "ROLLBACK", "VACUUM"
STATE = "SELECT analyser, revision FROM state"
REVISE = "UPDATE state SET revision = random()"


def _among(name: str) -> str:
    return f"IN (SELECT value FROM json_each(:{name}))"


def _within(column: str, context: str) -> str:
    # '0' is the character after '/'.
    return f"({column} = {context} OR ({column} > {context} || '/' AND {column} < {context} || '0'))"


def is_common(row: str) -> str:
    """As `users.is_common`. No kind of context is the start of another."""
    kinds = " OR ".join(f"{row}context GLOB '{kind}*'" for kind in COMMON_KINDS)
    return f"({row}preference IS NULL AND ({kinds}))"


# What the scope of :user sees, which is NULL without one. This is only a test, kept from any index by its plus signs.
_SEEN = f"(+r.user IS :user OR (+r.user IS NULL AND {is_common('r.')}))"
# The way to those records through an index: one search for the user's, and one for those without a user.
_HOLDERS = "(SELECT :user AS value UNION ALL SELECT NULL WHERE :user IS NOT NULL) h"
_HELD = f"r.user IS h.value AND {_SEEN}"
_OWN_OR_ALL = "(:user IS NULL OR r.user = :user)"
_SEEN_OR_ALL = f"(:user IS NULL OR {_SEEN})"
_RECORDS = "records r JOIN contexts c ON c.name = r.context"
_ENDS = "coalesce(r.keep_until, min(r.until, coalesce(c.until, r.until)))"
_FIELDS = """r.id, r.text, r.context, r.source, r.time, r.step, r.owner, {}, r.corrects, r.sensitive, r.preference,
    r.keep_name, r.keep_reason, r.keep_owner, r.keep_until, r.user"""
_RECORD = _FIELDS.format(_ENDS)
_IS_LATEST = "NOT EXISTS (SELECT 1 FROM records newer WHERE newer.corrects = r.id)"
_IS_CURRENT = f"c.closed IS NULL AND {_ENDS} >= :today AND {_IS_LATEST}"

# The scanner
WINDOWS = f"SELECT seq, words FROM index_windows WHERE seq {_among('seqs')} AND words = -negated"
GUARDED = f"""SELECT text, context, id, sensitive, packed, checksum FROM records r JOIN index_profiles USING (seq)
    WHERE seq {_among("seqs")} AND {_SEEN} ORDER BY seq"""
UNSEEN = f"SELECT seq FROM records r WHERE seq {_among('seqs')} AND NOT {_SEEN}"
ALL_GUARDED = f"SELECT text, context, id, sensitive FROM {_HOLDERS} CROSS JOIN records r WHERE {_HELD} ORDER BY seq"

# Users
ADD_USER = "INSERT OR IGNORE INTO users (id, revision) VALUES (?, random())"
USER = "SELECT number, revision FROM users WHERE id = :user"
HAS_RECORD = "SELECT 1 FROM records r WHERE r.user = :user LIMIT 1"
REVISE_USERLESS = f"{REVISE} WHERE EXISTS (SELECT 1 FROM records r WHERE id {_among('ids')} AND +r.user IS NULL)"
REVISE_USERS = f"""UPDATE users SET revision = random()
    WHERE id IN (SELECT r.user FROM records r WHERE r.id {_among("ids")})"""
ERASE_USERS = "DELETE FROM users WHERE NOT EXISTS (SELECT 1 FROM records r WHERE r.user = users.id)"

# The index
ALL_TEXTS = "SELECT id, text FROM records"
PLACES_OF = f"SELECT r.id, r.seq, c.place, r.user FROM {_RECORDS} WHERE r.id {_among('ids')}"
LAST_SEQ = "SELECT max(seq) FROM records"
_KEYED = f"WHERE key {_among('keys')} AND place {_among('places')}"
POSTINGS = f"SELECT * FROM index_postings INDEXED BY postings_by_key {_KEYED}"
POSTINGS_COUNT = f"SELECT count(*) FROM index_postings INDEXED BY postings_by_place {_KEYED}"
POSTINGS_IN = f"SELECT * FROM index_postings NOT INDEXED WHERE place {_among('places')} AND block {_among('blocks')}"
POSTINGS_AT = f"SELECT * FROM index_postings INDEXED BY postings_by_place WHERE place {_among('places')}"
POSTINGS_NAMED = """SELECT p.* FROM json_each(:names) n CROSS JOIN index_postings p INDEXED BY postings_by_key
    ON p.key = json_extract(n.value, '$[0]') AND p.place = json_extract(n.value, '$[1]')
    AND p.block = json_extract(n.value, '$[2]')"""
SET_POSTINGS = "REPLACE INTO index_postings VALUES (?, ?, ?, ?, ?, ?)"
DROP_POSTINGS = "DELETE FROM index_postings WHERE key = ? AND place = ? AND block = ?"
ADD_WINDOW = "INSERT INTO index_windows VALUES (?, ?, ?)"
ADD_PROFILES = "INSERT INTO index_profiles VALUES (?, ?, ?)"
UNFILE = tuple(f"DELETE FROM {table} WHERE seq {_among('seqs')}" for table in ("index_windows", "index_profiles"))
SET_ANALYSER = "UPDATE state SET analyser = :analyser"

# Vectors
VECTORS = f"""SELECT id, CAST(ifnull(vector, '') AS BLOB), checksum FROM index_vectors v
    WHERE id {_among("ids")} AND embedder = :embedder
    AND (:user IS NULL OR EXISTS (SELECT 1 FROM records r WHERE r.id = v.id AND {_SEEN}))"""
DROP_VECTORS_OF = f"DELETE FROM index_vectors WHERE id {_among('ids')}"
SET_VECTOR = "REPLACE INTO index_vectors SELECT id, ?, ?, ? FROM records WHERE id = ?"
ERASE_VECTORS = "DELETE FROM index_vectors WHERE id NOT IN (SELECT id FROM records)"

# Records
ADD_CONTEXT = """INSERT OR IGNORE INTO contexts (name, closed, until) VALUES (
    :context, (SELECT closed FROM contexts WHERE name = :case), (SELECT until FROM contexts WHERE name = :case))"""
IN_REACH = f"SELECT id FROM records r WHERE id {_among('ids')} AND {_SEEN_OR_ALL}"
_ADD_RECORD = """INSERT INTO records (
    id, text, context, source, time, step, owner, until, corrects, sensitive, preference,
    keep_name, keep_reason, keep_owner, keep_until, line{}
) VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, coalesce((SELECT line FROM records WHERE id = ?), ?){})"""
ADD_RECORD, ADD_RECORD_WITH_USER = _ADD_RECORD.format("", ""), _ADD_RECORD.format(", user", ", ?")
_AS_WRITTEN = f"""SELECT {_FIELDS.format("r.until")} FROM records r
    WHERE (:context IS NULL OR {_within("context", ":context")})"""
AS_WRITTEN, OWN_AS_WRITTEN = f"{_AS_WRITTEN} ORDER BY seq", f"{_AS_WRITTEN} AND r.user = :user ORDER BY seq"
KEEP = f"""UPDATE records AS r SET keep_name = :name, keep_reason = :reason, keep_owner = :owner, keep_until = :until
    WHERE line = (SELECT line FROM records r WHERE id = :id AND {_SEEN}) AND {_SEEN}"""
LABEL = f"UPDATE records SET context = :context, until = :until WHERE id {_among('ids')}"
LABEL_AS_COMMON = f"UPDATE records SET context = :context, until = :until, user = NULL WHERE id {_among('ids')}"


def selected(conditions: Collection[str], *, everyone: bool) -> str:
    """Only the conditions that are given go in, so that an index can serve them."""
    tests = {"ids": f"id {_among('ids')}", "context": _within("context", ":context"), "source": "source = :source"}
    seen = "+r.user = :user" if "user" in conditions else "TRUE" if everyone else _SEEN
    source, wanted = "records r", [seen, *(tests[name] for name in conditions if name != "user")]
    if "ids" not in conditions and seen != "TRUE":
        source, wanted = f"{_HOLDERS} CROSS JOIN records r", ["r.user IS h.value", *wanted]
    lines = f"SELECT line FROM {source} WHERE {' AND '.join(wanted)}"
    return f"SELECT {_RECORD} FROM {_RECORDS} WHERE r.line IN ({lines}) AND {seen} ORDER BY r.seq"


# Cases
CASES = "SELECT name, closed, until FROM contexts WHERE name GLOB 'case/*' ORDER BY name"
IDS_OF_CASE = f"SELECT id FROM records WHERE {_within('context', ':case')}"
CONTEXTS_NAMED = f"SELECT name, closed, until FROM contexts WHERE name {_among('names')}"
CLOSE = f"UPDATE contexts SET closed = :closed, until = :until WHERE {_within('name', ':case')}"

# Grants
ADD_GRANT = "INSERT INTO grants VALUES (?, ?, ?, ?, ?, ?, ?, ?)"
ADD_GRANT_WITH_USER = "INSERT INTO grants VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?)"
_GRANTS = """SELECT id, recipient, context, fact, reason, time, until, state, g.user FROM grants g
    WHERE (:to IS NULL OR recipient = :to)"""
GRANTS, ALL_GRANTS = f"{_GRANTS} AND g.user IS :user ORDER BY rowid", f"{_GRANTS} ORDER BY rowid"
GRANTS_OF_FACTS = f"SELECT id FROM grants WHERE fact {_among('ids')}"
REVOKE = f"UPDATE grants SET state = 'revoked' WHERE id {_among('ids')}"
# A grant for one fact follows its corrections, unless they are sensitive and so need their own.
VALID_GRANTS = f"""SELECT g.id, g.recipient, g.context, r.id, r.sensitive
    FROM grants g LEFT JOIN contexts c ON c.name = g.context
    LEFT JOIN records given ON given.id = g.fact
    LEFT JOIN records r ON r.line = given.line AND (r.seq = given.seq OR (r.seq > given.seq AND NOT r.sensitive))
        AND {_SEEN}
    WHERE g.user IS :user AND g.recipient {_among("contexts")} AND g.state = 'granted' AND g.until >= :today
    AND c.closed IS NULL AND (g.fact IS NULL OR r.id IS NOT NULL) ORDER BY g.rowid, r.seq"""
PREFERENCES = f"""SELECT r.context, r.id FROM records r INDEXED BY preferences JOIN contexts c ON c.name = r.context
    WHERE r.user IS :user AND r.preference IS NOT NULL AND NOT r.sensitive AND {_IS_CURRENT}"""

# Recall
PLACES = f"SELECT place, name FROM contexts WHERE name {_among('names')}"
# The names in `contexts` are everyone's, so a user's own come from their records, and :userless has the other prefixes.
OPEN_CONTEXTS = f"""SELECT c.name FROM json_each(:userless) s
    CROSS JOIN contexts c ON c.name >= s.value AND c.name < s.value || char(1114111)
    WHERE c.closed IS NULL AND EXISTS (SELECT 1 FROM records r WHERE r.user IS NULL AND r.context = c.name AND {_SEEN})
UNION SELECT c.name FROM json_each(:prefixes) s
    CROSS JOIN records r ON r.user = :user AND r.context >= s.value AND r.context < s.value || char(1114111)
    CROSS JOIN contexts c ON c.name = r.context WHERE c.closed IS NULL AND :user IS NOT NULL"""
_MAY_HAVE = f"""{_SEEN} AND (r.context {_among("whole")} OR (r.context {_among("plain")} AND NOT r.sensitive)
    OR r.id {_among("facts")}) AND r.id NOT {_among("without")}"""
LATEST = f"""SELECT {_RECORD} FROM records r CROSS JOIN contexts c ON c.name = r.context WHERE r.seq IN (
    SELECT newest.seq FROM json_each(:places) p CROSS JOIN contexts c ON c.place = p.value
    CROSS JOIN {_HOLDERS} CROSS JOIN records newest ON newest.seq IN (
        SELECT r.seq FROM records r WHERE r.user IS h.value AND r.context = c.name AND {_MAY_HAVE} AND {_IS_CURRENT}
        ORDER BY r.seq DESC LIMIT :limit)
    ORDER BY newest.seq DESC LIMIT :limit
) ORDER BY r.seq DESC"""
RANKED = f"""SELECT {_RECORD} FROM json_each(:seqs) ranked CROSS JOIN records r ON r.seq = ranked.value
    CROSS JOIN contexts c ON c.name = r.context
    WHERE {_MAY_HAVE} AND {_IS_CURRENT} ORDER BY ranked.key"""

# Erasing
EXPIRED = f"""SELECT {_RECORD} FROM (
    SELECT r.line, max(r.seq) AS last FROM {_RECORDS} WHERE {_ENDS} < :today AND {_OWN_OR_ALL} GROUP BY r.line
) ended JOIN records r ON r.line = ended.line AND r.seq <= ended.last JOIN contexts c ON c.name = r.context
WHERE {_OWN_OR_ALL} ORDER BY r.seq"""
ALL_IDS = "SELECT id FROM records UNION ALL SELECT id FROM grants"
ERASE = (
    f"DELETE FROM records WHERE id {_among('ids')}",
    f"DELETE FROM grants WHERE id {_among('grants')} OR fact {_among('ids')}",
    """DELETE FROM contexts WHERE name NOT IN (SELECT context FROM records) AND NOT EXISTS (
        SELECT 1 FROM contexts below WHERE below.name > contexts.name || '/' AND below.name < contexts.name || '0'
        AND +below.name IN (SELECT context FROM records))""",
)

# Audit
COUNTS = f"""SELECT count(*), count(*) FILTER (WHERE r.context = 'unlabelled'),
    count(*) FILTER (WHERE {_ENDS} < :today), count(*) FILTER (WHERE r.context GLOB 'personal*'
        AND lower(r.text) IN (SELECT lower(text) FROM records r WHERE context GLOB 'shared*' AND {_SEEN_OR_ALL}))
    FROM {_RECORDS} WHERE {_SEEN_OR_ALL}"""
