-- `log` holds the truth. `feed` holds how far each consumer has read it.
-- The read models are in `read`, which the projector makes and can make again.
CREATE SCHEMA feed;

CREATE TABLE log.installation (
    only_row boolean PRIMARY KEY DEFAULT true CHECK (only_row),
    -- Tells its backups from another installation's.
    id uuid NOT NULL DEFAULT gen_random_uuid(),
    -- Derived from the master key, so that a start with any other key is refused.
    master_key_check bytea NOT NULL
);

CREATE TABLE log.heads (
    org text COLLATE "C" PRIMARY KEY,
    name text NOT NULL UNIQUE,
    position bigint NOT NULL DEFAULT 0,
    hash bytea NOT NULL DEFAULT decode(repeat('00', 32), 'hex'),
    access_position bigint NOT NULL DEFAULT 0,
    created_at timestamptz NOT NULL DEFAULT now()
) WITH (fillfactor = 10);

CREATE TABLE log.events (
    org text COLLATE "C" NOT NULL,
    position bigint NOT NULL,
    stream text COLLATE "C" NOT NULL,
    version integer NOT NULL,
    name text NOT NULL,
    subject text NOT NULL,
    actor text NOT NULL,
    delegator text,
    cause text,
    depth smallint NOT NULL,
    at timestamptz NOT NULL,
    -- JSON as text, because the chain hashes its exact bytes.
    data text NOT NULL,
    hash bytea NOT NULL,
    PRIMARY KEY (org, position),
    UNIQUE (org, stream, version)
);

CREATE TABLE log.receipts (
    -- A keyed hash of the organisation, the principal and the idempotency key.
    id text COLLATE "C" PRIMARY KEY,
    org text COLLATE "C" NOT NULL,
    fingerprint text NOT NULL,
    fingerprint_key text,
    outcome text NOT NULL
);

CREATE TABLE log.blobs (
    org text COLLATE "C" NOT NULL,
    id text COLLATE "C" NOT NULL,
    -- Packs are compressed already.
    content bytea STORAGE EXTERNAL NOT NULL,
    stored_at timestamptz NOT NULL DEFAULT now(),
    PRIMARY KEY (org, id)
);

CREATE TABLE feed.checkpoints (
    consumer text NOT NULL,
    org text COLLATE "C" NOT NULL,
    position bigint NOT NULL,
    hash bytea NOT NULL,
    PRIMARY KEY (consumer, org)
) WITH (fillfactor = 10);

CREATE TABLE feed.parked (
    projection text NOT NULL,
    org text COLLATE "C" NOT NULL,
    stream text COLLATE "C" NOT NULL,
    position bigint NOT NULL,
    error text NOT NULL,
    PRIMARY KEY (org, projection, stream)
);

-- The application's role has no right to change events. This also stops a role that has.
CREATE FUNCTION log.refuse_rewrite() RETURNS trigger LANGUAGE plpgsql AS $$
BEGIN
    RAISE insufficient_privilege USING MESSAGE = 'the event log is append-only';
END $$;

CREATE TRIGGER append_only BEFORE UPDATE OR DELETE OR TRUNCATE ON log.events
    FOR EACH STATEMENT EXECUTE FUNCTION log.refuse_rewrite();

CREATE FUNCTION log.open(new_org text, new_name text) RETURNS void
LANGUAGE sql SECURITY DEFINER SET search_path = pg_catalog, pg_temp AS $$
    INSERT INTO log.heads (org, name) VALUES (new_org, new_name) ON CONFLICT (name) DO NOTHING
$$;

CREATE FUNCTION log.lock_head(of_org text) RETURNS SETOF log.heads
LANGUAGE sql SECURITY DEFINER SET search_path = pg_catalog, pg_temp AS $$
    SELECT * FROM log.heads WHERE org = of_org FOR UPDATE
$$;

-- Writes a batch and returns true, unless the head has moved since the batch was decided or
-- one of its commands turns out to have a receipt already.
CREATE FUNCTION log.append(
    to_org text, expected_position bigint, new_access_position bigint,
    presumed_new jsonb, new_events jsonb, new_receipts jsonb
) RETURNS boolean
LANGUAGE plpgsql SECURITY DEFINER
SET search_path = pg_catalog, pg_temp
-- A plan cached while the tables were small would otherwise go on scanning them as they grow.
SET enable_seqscan = off
AS $$
BEGIN
    PERFORM FROM log.heads WHERE org = to_org AND position = expected_position FOR UPDATE;
    IF NOT FOUND OR EXISTS (
        SELECT FROM log.receipts
        WHERE id = ANY (ARRAY(SELECT jsonb_array_elements_text(presumed_new)))
    ) THEN
        RETURN false;
    END IF;

    -- Acknowledged means flushed, whatever the server's default.
    IF current_setting('synchronous_commit') = 'off' THEN
        PERFORM set_config('synchronous_commit', 'on', true);
    END IF;

    INSERT INTO log.receipts
    SELECT r->>0, to_org, r->>1, r->>2, r->>3 FROM jsonb_array_elements(new_receipts) r;

    IF jsonb_array_length(new_events) > 0 THEN
        INSERT INTO log.events
        SELECT to_org, (e->0)::bigint, e->>1, (e->2)::integer, e->>3, e->>4, e->>5, e->>6, e->>7,
               (e->8)::smallint, (e->>9)::timestamptz, e->>10, decode(e->>11, 'base64')
        FROM jsonb_array_elements(new_events) e;

        UPDATE log.heads
        SET position = expected_position + jsonb_array_length(new_events),
            hash = decode(new_events->-1->>11, 'base64'),
            access_position = new_access_position
        WHERE org = to_org;

        PERFORM pg_notify('myelin_appended', to_org);
    END IF;
    RETURN true;
END $$;

REVOKE ALL ON ALL FUNCTIONS IN SCHEMA log FROM PUBLIC;
