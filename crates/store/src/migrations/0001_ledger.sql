-- Times are milliseconds since 1970, UTC. A NULL count is unknown. docs/architecture.md explains the design.

CREATE TABLE hosts (
    id   INTEGER PRIMARY KEY,
    uid  TEXT NOT NULL UNIQUE DEFAULT (lower(hex(randomblob(16)))),
    name TEXT NOT NULL,
    -- Its usage before this time has expired, for good.
    expired_before INTEGER
) STRICT;

-- One row.
CREATE TABLE ledger (
    revision      INTEGER NOT NULL,
    host          INTEGER NOT NULL REFERENCES hosts,
    -- Row numbers are never used twice, so a run cannot come to enclose a stranger.
    next_sighting INTEGER NOT NULL
) STRICT;

CREATE TABLE sources (
    id         INTEGER PRIMARY KEY,
    uid        TEXT NOT NULL UNIQUE DEFAULT (lower(hex(randomblob(16)))),
    host       INTEGER NOT NULL REFERENCES hosts,
    agent      TEXT NOT NULL,
    root       BLOB NOT NULL,
    label      TEXT,
    -- When a file was last read to its end. A run that finds nothing new writes nothing, this included.
    updated_at INTEGER,
    is_missing INTEGER NOT NULL DEFAULT 0,
    -- For an imported source, its row number in the ledger that it began in.
    serial     INTEGER
) STRICT;

CREATE TABLE files (
    id              INTEGER PRIMARY KEY,
    source          INTEGER NOT NULL REFERENCES sources,
    path            BLOB NOT NULL,
    -- NULL until the file has been read to its end.
    stamp           INTEGER,
    parser          INTEGER NOT NULL DEFAULT 0,
    -- Rises whenever the file is read from its start.
    generation      INTEGER NOT NULL DEFAULT 0,
    -- While the same content is parsed again: the first generation to drop once that is complete.
    superseded_from INTEGER,
    is_gone         INTEGER NOT NULL DEFAULT 0,
    UNIQUE (source, path)
) STRICT;

-- Apart from `files`, which every run scans.
CREATE TABLE cursors (
    file   INTEGER PRIMARY KEY REFERENCES files,
    cursor TEXT NOT NULL
) STRICT;

CREATE TABLE problems (
    file         INTEGER NOT NULL REFERENCES files,
    code         TEXT NOT NULL,
    message      TEXT NOT NULL,
    line         INTEGER NOT NULL,
    offset_bytes INTEGER NOT NULL,
    count        INTEGER NOT NULL,
    PRIMARY KEY (file, code, message)
) STRICT, WITHOUT ROWID;

-- The empty name stands for records without a session.
CREATE TABLE sessions (
    id     INTEGER PRIMARY KEY,
    agent  TEXT NOT NULL,
    name   TEXT NOT NULL,
    parent TEXT,
    UNIQUE (name, agent)
) STRICT;
CREATE INDEX sessions_by_parent ON sessions (parent, agent) WHERE parent IS NOT NULL;

-- Everything about a record but its session, time and counts. Many records share one.
CREATE TABLE contexts (
    id          INTEGER PRIMARY KEY,
    fingerprint INTEGER NOT NULL UNIQUE,
    source      INTEGER NOT NULL REFERENCES sources,
    parser      INTEGER NOT NULL,
    is_verified INTEGER NOT NULL,
    -- A JSON `Context`.
    facts       TEXT NOT NULL,
    -- A JSON array of the request sizes at which its rollups are divided.
    bands       TEXT NOT NULL
) STRICT;
CREATE INDEX contexts_by_source ON contexts (source, is_verified);

-- The repository that a project folder belonged to when first seen, since worktrees get deleted.
CREATE TABLE repositories (
    project    TEXT PRIMARY KEY,
    repository TEXT NOT NULL
) STRICT, WITHOUT ROWID;

-- Sightings that arrived together from one file and session. They lie side by side, so this small table
-- finds calls by file, session or time, and `sightings` needs no index.
CREATE TABLE runs (
    id             INTEGER PRIMARY KEY,
    file           INTEGER NOT NULL REFERENCES files,
    generation     INTEGER NOT NULL,
    session        INTEGER NOT NULL REFERENCES sessions,
    channel        INTEGER NOT NULL,
    -- That of its first sighting.
    context        INTEGER NOT NULL REFERENCES contexts,
    first_sighting INTEGER NOT NULL,
    last_sighting  INTEGER NOT NULL,
    first_at       INTEGER NOT NULL,
    last_at        INTEGER NOT NULL
) STRICT;
CREATE INDEX runs_by_file ON runs (file);
CREATE INDEX runs_by_session ON runs (session, channel);

-- A call as one file shows it. Of the sightings of one call, at most one is counted.
CREATE TABLE sightings (
    id               INTEGER PRIMARY KEY,
    is_counted       INTEGER,
    run              INTEGER,
    call             INTEGER,
    link             INTEGER,
    at               INTEGER,
    context          INTEGER,
    line             INTEGER,
    offset_bytes     INTEGER,
    -- Bit 0: a copy. Bit 1: partial.
    standing         INTEGER,
    edition          INTEGER,
    total_input      INTEGER,
    uncached_input   INTEGER,
    cache_read       INTEGER,
    cache_write      INTEGER,
    cache_write_long INTEGER,
    output           INTEGER,
    reasoning        INTEGER,
    web_searches     INTEGER,
    file_searches    INTEGER,
    reported_nanos   INTEGER
);

-- The best sighting of each call. The only table in random order, so it is narrow and filled in sorted passes.
CREATE TABLE calls (
    id       INTEGER PRIMARY KEY,
    sighting INTEGER NOT NULL
) STRICT;

-- The other sightings of a call.
CREATE TABLE copies (
    call     INTEGER NOT NULL,
    sighting INTEGER NOT NULL,
    PRIMARY KEY (call, sighting)
) STRICT, WITHOUT ROWID;

-- Counts that lost to others of equal rank.
CREATE TABLE conflicts (
    call         INTEGER NOT NULL,
    file         INTEGER NOT NULL REFERENCES files,
    -- A JSON `Usage`.
    usage        TEXT NOT NULL,
    line         INTEGER NOT NULL,
    offset_bytes INTEGER NOT NULL,
    generation   INTEGER NOT NULL,
    standing     INTEGER NOT NULL,
    edition      INTEGER NOT NULL,
    PRIMARY KEY (call, file, usage)
) STRICT, WITHOUT ROWID;

-- Calls of a lesser channel that repeat another call, and so do not count.
CREATE TABLE pairs (
    call    INTEGER NOT NULL,
    session INTEGER NOT NULL REFERENCES sessions,
    repeats INTEGER NOT NULL,
    PRIMARY KEY (call, session)
) STRICT, WITHOUT ROWID;
CREATE INDEX pairs_by_session ON pairs (session, repeats);

CREATE TABLE snapshots (
    id         INTEGER NOT NULL,
    file       INTEGER NOT NULL REFERENCES files,
    generation INTEGER NOT NULL,
    -- Snapshots of one cohort are resolved together.
    cohort     INTEGER NOT NULL,
    reach      TEXT NOT NULL CHECK (reach IN ('nothing', 'session', 'process', 'session summary', 'agent summary')),
    session    INTEGER NOT NULL REFERENCES sessions,
    context    INTEGER NOT NULL REFERENCES contexts,
    -- A JSON `Snapshot` without its context.
    body       TEXT NOT NULL,
    UNIQUE (file, id)
) STRICT;
CREATE INDEX snapshots_by_cohort ON snapshots (cohort);
CREATE INDEX snapshots_by_reach ON snapshots (reach, session) WHERE reach <> 'nothing';

-- Derived: what snapshots and paired calls add to the counted calls. Without times, a span is undated.
CREATE TABLE spans (
    cohort           INTEGER NOT NULL,
    -- The snapshot, or the paired call.
    origin           INTEGER NOT NULL,
    session          INTEGER NOT NULL REFERENCES sessions,
    context          INTEGER NOT NULL REFERENCES contexts,
    first_at         INTEGER,
    last_at          INTEGER,
    calls            INTEGER,
    total_input      INTEGER,
    uncached_input   INTEGER,
    cache_read       INTEGER,
    cache_write      INTEGER,
    cache_write_long INTEGER,
    output           INTEGER,
    reasoning        INTEGER,
    web_searches     INTEGER,
    file_searches    INTEGER,
    reported_nanos   INTEGER
) STRICT;
CREATE INDEX spans_by_cohort ON spans (cohort);
CREATE INDEX spans_by_session ON spans (session);
CREATE INDEX spans_by_time ON spans (last_at);

-- Derived: the counted calls, summed so that any zone, distinct sessions and price tiers stay exact.
CREATE TABLE rollups (
    -- UTC quarter hours since 1970.
    quarter          INTEGER NOT NULL,
    session          INTEGER NOT NULL,
    context          INTEGER NOT NULL,
    -- The lower bound of the context's band that each request's input falls in.
    min_input        INTEGER NOT NULL,
    -- A bit for each known measure; or minus the row of a call so large that a sum with it could overflow.
    shape            INTEGER NOT NULL,
    calls            INTEGER NOT NULL,
    total_input      INTEGER,
    uncached_input   INTEGER,
    cache_read       INTEGER,
    cache_write      INTEGER,
    cache_write_long INTEGER,
    output           INTEGER,
    reasoning        INTEGER,
    web_searches     INTEGER,
    file_searches    INTEGER,
    reported_nanos   INTEGER,
    PRIMARY KEY (quarter, session, context, min_input, shape)
) STRICT, WITHOUT ROWID;

CREATE TABLE limit_readings (
    source         INTEGER NOT NULL REFERENCES sources,
    name           TEXT NOT NULL,
    at             INTEGER NOT NULL,
    used_percent   REAL NOT NULL,
    window_minutes INTEGER,
    resets_at      INTEGER,
    PRIMARY KEY (source, name, at)
) STRICT, WITHOUT ROWID;

-- One row: where the ledger lives, and what its owner has agreed to lose.
CREATE TABLE custody (
    -- Hashes of the machine's id and of this file's place on its disk, which tell a copy from a renamed host.
    machine               INTEGER,
    file                  INTEGER,
    details_days          INTEGER,
    summaries_days        INTEGER,
    -- The zone of those days.
    zone                  TEXT,
    -- The latest time before which details have ever expired.
    details_before        INTEGER,
    -- A hash of the horizons last applied.
    horizons              INTEGER,
    projects_forgotten_at INTEGER
) STRICT;

-- Revisions that a restore took back. Both bounds are outside.
CREATE TABLE lost_revisions (
    after  INTEGER NOT NULL,
    before INTEGER NOT NULL
) STRICT;

-- Calls that are known only together, each row within one quarter hour. They are not in `rollups`, which
-- stays the sum of the counted sightings; reports read both.
CREATE TABLE sums (
    -- 0: expired calls. 1, derived: what `imported` adds. These two count, and the others only keep the
    -- excess of snapshots from growing. 2: copies of expired calls. 3: calls whose summaries have expired.
    role             INTEGER NOT NULL,
    is_original      INTEGER NOT NULL,
    -- The import that brought the calls.
    import           INTEGER REFERENCES imports,
    session          INTEGER NOT NULL REFERENCES sessions,
    context          INTEGER NOT NULL REFERENCES contexts,
    first_at         INTEGER NOT NULL,
    last_at          INTEGER NOT NULL,
    -- The identity of the first call.
    witness          INTEGER NOT NULL,
    least_input      INTEGER NOT NULL,
    most_input       INTEGER NOT NULL,
    calls            INTEGER NOT NULL,
    total_input      INTEGER,
    uncached_input   INTEGER,
    cache_read       INTEGER,
    cache_write      INTEGER,
    cache_write_long INTEGER,
    output           INTEGER,
    reasoning        INTEGER,
    web_searches     INTEGER,
    file_searches    INTEGER,
    reported_nanos   INTEGER
) STRICT;
CREATE INDEX sums_by_session ON sums (session);
CREATE INDEX sums_by_time ON sums (first_at);

-- The identities of expired records, so that none is counted again.
CREATE TABLE expired (
    id     INTEGER NOT NULL,
    -- For a call, a hash of the name of a session that showed it.
    scope  INTEGER NOT NULL,
    import INTEGER REFERENCES imports,
    PRIMARY KEY (id, scope)
) STRICT, WITHOUT ROWID;

CREATE TABLE imports (
    id       INTEGER PRIMARY KEY AUTOINCREMENT,
    at       INTEGER NOT NULL,
    name     TEXT NOT NULL,
    -- What it displaced is gone, so it cannot be undone.
    is_final INTEGER NOT NULL DEFAULT 0
) STRICT;

-- What an import knew of a source. Its records are in the source's file `import:ID`. Without an import, what
-- the ledger knew when it was copied to this machine.
CREATE TABLE claims (
    import       INTEGER REFERENCES imports,
    source       INTEGER NOT NULL REFERENCES sources,
    revision     INTEGER NOT NULL,
    -- From when it had all usage, and from when as single calls.
    since        INTEGER NOT NULL,
    calls_since  INTEGER NOT NULL,
    has_projects INTEGER NOT NULL
) STRICT;

-- Sums and spans as packages gave them. They yield to the records that they stand for.
CREATE TABLE imported (
    id               INTEGER PRIMARY KEY,
    import           INTEGER NOT NULL REFERENCES imports,
    displaced_by     INTEGER REFERENCES imports,
    -- A hash of the rest of the row.
    digest           INTEGER NOT NULL,
    is_span          INTEGER NOT NULL,
    session          INTEGER NOT NULL REFERENCES sessions,
    context          INTEGER NOT NULL REFERENCES contexts,
    first_at         INTEGER,
    last_at          INTEGER,
    -- For a span, its snapshot.
    witness          INTEGER NOT NULL,
    least_input      INTEGER NOT NULL,
    most_input       INTEGER NOT NULL,
    calls            INTEGER,
    total_input      INTEGER,
    uncached_input   INTEGER,
    cache_read       INTEGER,
    cache_write      INTEGER,
    cache_write_long INTEGER,
    output           INTEGER,
    reasoning        INTEGER,
    web_searches     INTEGER,
    file_searches    INTEGER,
    reported_nanos   INTEGER
) STRICT;
CREATE INDEX imported_by_session ON imported (session);

-- Calls and snapshots that an import replaced, kept to undo it.
CREATE TABLE displaced (
    import INTEGER NOT NULL REFERENCES imports,
    source INTEGER NOT NULL REFERENCES sources,
    path   BLOB NOT NULL,
    parser INTEGER NOT NULL,
    at     INTEGER NOT NULL,
    -- A JSON `Record`.
    record TEXT NOT NULL
) STRICT;
