CREATE TABLE sessions (
    id TEXT PRIMARY KEY,
    format TEXT,
    directory TEXT,
    -- The host's own file, and the device that its folder was on.
    file TEXT,
    device INTEGER,
    opened INTEGER,
    state TEXT
);
CREATE INDEX sessions_by_file ON sessions (file) WHERE file IS NOT NULL;

CREATE TABLE originals (id INTEGER PRIMARY KEY, handle TEXT NOT NULL, title TEXT NOT NULL, text TEXT NOT NULL);
CREATE INDEX originals_by_handle ON originals (handle);

-- Apart from the texts, so that a search reads few pages.
CREATE TABLE sketches (original INTEGER PRIMARY KEY, bits BLOB NOT NULL);

-- Which session may recall which original. Later rows are newer.
CREATE TABLE holdings (
    id INTEGER PRIMARY KEY,
    session TEXT NOT NULL,
    handle TEXT NOT NULL,
    original INTEGER NOT NULL,
    UNIQUE (session, handle)
);
CREATE INDEX holdings_by_session ON holdings (session, id, original);
CREATE INDEX holdings_by_original ON holdings (original);

CREATE TABLE ledger (
    id INTEGER PRIMARY KEY,
    session TEXT NOT NULL,
    time INTEGER NOT NULL,
    kind TEXT NOT NULL,
    json TEXT NOT NULL
);
CREATE INDEX ledger_by_session ON ledger (session);

CREATE TABLE marks (scope TEXT PRIMARY KEY, until INTEGER NOT NULL, reason TEXT NOT NULL) WITHOUT ROWID;
