"""The tables of the format, and the rules that the database itself keeps.

Every entry lies in one *realm*: the common one, the owner's, or a user's, which is named by a digest of the id. A
scope is the common realm and one other.
"""

from hashlib import sha256

from gate.memory.users import COMMON_KINDS

FORMAT_VERSION = 1  # every later format keeps `gate.state.format`
COMMON, OWNER, EVERY = "common", "owner", "*"

_OWN = f"(SELECT current_setting('gate.realm', true)) IN (realm, '{EVERY}')"
_OWN_OR_COMMON = f"realm = '{COMMON}' OR {_OWN}"
POLICIES = {
    **dict.fromkeys(("records", "realms", "contexts", "filings", "postings"), _OWN_OR_COMMON),
    **dict.fromkeys(("grants", "events"), _OWN),
    "vectors": "EXISTS (SELECT FROM gate.records r WHERE r.seq = vectors.seq OFFSET 0)",
}
ERASED_FROM = (*POLICIES, "cases")

_IS_COMMON = f"(preference IS NULL AND split_part(context, '/', 1) IN {COMMON_KINDS})"
_USERS_REALM = """encode(sha256(convert_to("user", 'UTF8')), 'hex')"""
_NEVER_CHANGED = "to_jsonb({}) - '{{keep_name, keep_reason, keep_owner, keep_until}}'::text[] - free"

TABLES = f"""
CREATE DOMAIN gate.context AS text COLLATE "C"
    CHECK (VALUE ~ '^((personal|project|shared|case)(/.+)?|public|unlabelled)$');
CREATE TABLE gate.state (format integer NOT NULL);
INSERT INTO gate.state VALUES ({FORMAT_VERSION});

CREATE SEQUENCE gate.seqs;
CREATE TABLE gate.records (
    seq bigint PRIMARY KEY,
    line bigint NOT NULL,  -- the seq of the fact's first version
    realm text COLLATE "C" NOT NULL,
    case_name text COLLATE "C",
    id text COLLATE "C" NOT NULL UNIQUE,
    text text COLLATE "C" NOT NULL CHECK (text <> ''),
    context gate.context NOT NULL,
    source text NOT NULL, time text NOT NULL, step text NOT NULL, owner text NOT NULL,
    until text COLLATE "C" NOT NULL,
    corrects text COLLATE "C" UNIQUE,
    sensitive boolean NOT NULL,
    preference text,
    keep_name text, keep_reason text, keep_owner text, keep_until text COLLATE "C",
    "user" text,
    CHECK (num_nulls(keep_name, keep_reason, keep_owner, keep_until) IN (0, 4)),
    CHECK ("user" IS NULL OR NOT {_IS_COMMON}),
    CHECK (realm = CASE WHEN {_IS_COMMON} THEN '{COMMON}' ELSE coalesce({_USERS_REALM}, '{OWNER}') END)
);
CREATE INDEX ON gate.records (realm, context, seq);
CREATE INDEX ON gate.records (line);
CREATE INDEX ON gate.records (realm) WHERE preference IS NOT NULL;

CREATE FUNCTION gate.append_only() RETURNS trigger LANGUAGE plpgsql AS $$
DECLARE free text[] := '{{}}';
BEGIN
    IF OLD.context = 'unlabelled' THEN
        free := '{{context, case_name, until, realm}}';
        IF NEW.realm = '{COMMON}' THEN free := free || '{{user}}'; END IF;
    END IF;
    IF TG_OP = 'TRUNCATE' OR {_NEVER_CHANGED.format("NEW")} <> {_NEVER_CHANGED.format("OLD")} THEN
        RAISE 'append-only' USING ERRCODE = 'integrity_constraint_violation';
    END IF;
    RETURN NEW;
END $$;
CREATE TRIGGER append_only BEFORE UPDATE ON gate.records FOR EACH ROW EXECUTE FUNCTION gate.append_only();
CREATE TRIGGER never_emptied BEFORE TRUNCATE ON gate.records EXECUTE FUNCTION gate.append_only();

CREATE TABLE gate.grants (
    seq bigint PRIMARY KEY,
    realm text COLLATE "C" NOT NULL,
    id text COLLATE "C" NOT NULL UNIQUE,
    "to" gate.context NOT NULL,
    context gate.context NOT NULL,
    fact text COLLATE "C",
    reason text NOT NULL CHECK (reason <> ''),
    time text NOT NULL,
    until text COLLATE "C" NOT NULL,
    state text NOT NULL CHECK (state IN ('granted', 'declined', 'revoked')),
    "user" text,
    CHECK (NOT (context LIKE 'personal%' AND "to" LIKE 'shared%')),
    CHECK (realm = coalesce({_USERS_REALM}, '{OWNER}'))
);
CREATE INDEX ON gate.grants (realm, "to");
CREATE INDEX ON gate.grants (fact);

-- These three have a row for each realm, context and case that holds a record.
CREATE TABLE gate.realms (realm text COLLATE "C" PRIMARY KEY, analyser text NOT NULL, revision bigint NOT NULL);
CREATE TABLE gate.contexts (realm text COLLATE "C", name text COLLATE "C", PRIMARY KEY (realm, name));
CREATE INDEX ON gate.contexts (name);
CREATE TABLE gate.cases (name text COLLATE "C" PRIMARY KEY, closed text, until text COLLATE "C");

CREATE TABLE gate.gone (mark bytea PRIMARY KEY);
CREATE TABLE gate.events (
    seq bigint GENERATED ALWAYS AS IDENTITY PRIMARY KEY,
    realm text COLLATE "C" NOT NULL, day text COLLATE "C" NOT NULL, event text NOT NULL, figures jsonb NOT NULL
);
CREATE INDEX ON gate.events (realm);

-- The rest is derived from the texts.
CREATE TABLE gate.filings (
    seq bigint PRIMARY KEY REFERENCES gate.records ON DELETE CASCADE,
    realm text COLLATE "C" NOT NULL, context text COLLATE "C" NOT NULL,
    anchors bigint[] NOT NULL, marks smallint[] NOT NULL, reach integer NOT NULL,
    words bigint[] NOT NULL, density smallint NOT NULL, packed bytea NOT NULL
);
CREATE INDEX ON gate.filings (realm);
CREATE TABLE gate.postings (
    realm text COLLATE "C", place text COLLATE "C", key bigint, seq bigint, amount smallint NOT NULL,
    PRIMARY KEY (realm, place, key, seq) INCLUDE (amount)
);
CREATE TABLE gate.vectors (
    seq bigint REFERENCES gate.records ON DELETE CASCADE, embedder text COLLATE "C", vector bytea NOT NULL,
    PRIMARY KEY (seq, embedder)
);

-- ANALYZE copies sample values into pg_statistic, where they would outlive their erasure.
DO $$ DECLARE change text; BEGIN
    FOR change IN SELECT format('ALTER TABLE gate.%I ALTER %I SET STATISTICS 0', relname, attname)
        FROM pg_attribute JOIN pg_class c ON c.oid = attrelid
        WHERE relnamespace = 'gate'::regnamespace AND relname IN {ERASED_FROM} AND attnum > 0 AND attname <> 'seq'
    LOOP EXECUTE change; END LOOP;
END $$;
""" + "".join(
    f"""ALTER TABLE gate.{table} ENABLE ROW LEVEL SECURITY, FORCE ROW LEVEL SECURITY;
    CREATE POLICY in_scope ON gate.{table} USING ({rule});"""
    for table, rule in POLICIES.items()
)


def realm_of(user: str | None) -> str:
    """A digest has one length and needs no quoting, and keeps the id out of the server's log."""
    return OWNER if user is None else sha256(user.encode()).hexdigest()
