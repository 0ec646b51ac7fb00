-- The columns from idx to digest are the header, so nothing that is searched can disagree with it.
CREATE TABLE records (
    idx INTEGER PRIMARY KEY,
    v INTEGER NOT NULL,
    prev BLOB NOT NULL,
    time INTEGER NOT NULL,      -- milliseconds since 1970
    task TEXT NOT NULL,
    kind TEXT NOT NULL,
    digest BLOB NOT NULL,
    task_start INTEGER NOT NULL,
    completed BLOB NOT NULL,    -- the tree hashes that this record completes, joined
    salt BLOB NOT NULL,
    body TEXT NOT NULL          -- canonical JSON; last, so that reading the rest can skip it
) STRICT;

-- Task ids are random, so an index on them would dirty a page of its own for every record.
-- Indexing by the task's first record keeps the appends of all live tasks on the last few pages.
CREATE TABLE task_starts (task TEXT PRIMARY KEY, idx INTEGER NOT NULL) STRICT, WITHOUT ROWID;
CREATE INDEX records_by_task ON records (task_start);

CREATE TABLE documents (
    sequence INTEGER PRIMARY KEY,
    collection TEXT NOT NULL,
    key TEXT NOT NULL,
    version INTEGER NOT NULL,
    tags TEXT NOT NULL,         -- a JSON array, by which its rows in `tags` are found
    body TEXT NOT NULL,
    UNIQUE (collection, key)
) STRICT;

-- Every document also has the empty tag, which lists its whole collection.
CREATE TABLE tags (
    collection TEXT NOT NULL,
    tag TEXT NOT NULL,
    sequence INTEGER NOT NULL,
    PRIMARY KEY (collection, tag, sequence)
) STRICT, WITHOUT ROWID;
