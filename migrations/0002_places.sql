-- Both describe this database's surroundings, so no backup holds them.

-- Where large blobs and keys are kept, so that a process that is told otherwise can refuse.
CREATE TABLE feed.places (
    shelf text PRIMARY KEY,
    is_bucket boolean NOT NULL
);

-- It has a row from the start of a restore until the log is safe to serve.
CREATE TABLE feed.unfinished_restore (
    snapshot text NOT NULL
);
