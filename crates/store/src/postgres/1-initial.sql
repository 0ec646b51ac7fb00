-- The columns from idx to digest are the header, so nothing that is searched can disagree with it.
CREATE TABLE records (
    idx bigint PRIMARY KEY CHECK (idx >= 0),
    v bigint NOT NULL,
    prev bytea NOT NULL,
    time bigint NOT NULL,       -- milliseconds since 1970
    task text COLLATE "C" NOT NULL,
    kind text NOT NULL,
    digest bytea NOT NULL,
    completed bytea NOT NULL,   -- the tree hashes that this record completes, joined
    salt bytea NOT NULL,
    body text NOT NULL          -- canonical JSON; jsonb would not keep its bytes
);
CREATE INDEX records_by_task ON records (task, idx);

-- Keys and tags may be any text, but a text column takes no NUL and an index nothing long.
CREATE TABLE documents (
    id bytea PRIMARY KEY,       -- a digest of the collection and the key
    collection text NOT NULL,
    key bytea NOT NULL,
    version bigint NOT NULL,
    sequence bigint NOT NULL,
    tags text NOT NULL,         -- a JSON array, by which its rows in `tags` are found
    body text NOT NULL
);

-- Every document also has the empty tag, which lists its whole collection.
CREATE TABLE tags (
    tag bytea NOT NULL,         -- a digest of the collection and the tag
    sequence bigint NOT NULL,
    document bytea NOT NULL,
    PRIMARY KEY (tag, sequence)
);

-- The latest commits, in which a server that lost its connection looks for its own.
CREATE TABLE commits (
    number bigint PRIMARY KEY,
    token bytea NOT NULL,
    sequence bigint NOT NULL    -- the highest that any document has had
);
INSERT INTO commits VALUES (0, '', 0);
