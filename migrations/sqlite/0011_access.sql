-- Groups, restricted runs, guests, and limits on tokens and sign-ins.

CREATE TABLE user_groups (
    id INTEGER PRIMARY KEY AUTOINCREMENT,
    name TEXT NOT NULL,
    name_key TEXT NOT NULL UNIQUE -- the name in lower case
);

CREATE TABLE group_members (
    group_id BIGINT NOT NULL REFERENCES user_groups ON DELETE CASCADE,
    user_id BIGINT NOT NULL REFERENCES users,
    PRIMARY KEY (group_id, user_id)
);

-- A row outlives its run, as cases and imports do. With no group, the run is for admins alone.
CREATE TABLE restrictions (
    run_id BIGINT NOT NULL PRIMARY KEY
);

CREATE TABLE restriction_groups (
    run_id BIGINT NOT NULL REFERENCES restrictions ON DELETE CASCADE,
    group_id BIGINT NOT NULL REFERENCES user_groups ON DELETE CASCADE,
    PRIMARY KEY (run_id, group_id)
);

-- Traffic may go on under the name of a restricted run that was renamed or pruned away.
CREATE TABLE restricted_names (
    name_hash TEXT NOT NULL PRIMARY KEY,
    run_id BIGINT NOT NULL REFERENCES restrictions ON DELETE CASCADE
);

CREATE TABLE restriction_rules (
    id INTEGER PRIMARY KEY AUTOINCREMENT,
    pattern TEXT NOT NULL UNIQUE,
    group_ids TEXT NOT NULL -- JSON; an id may outlive its group
);

-- The runs that something was made from, where nothing else says so.
CREATE TABLE origins (
    kind TEXT NOT NULL,
    subject BIGINT NOT NULL,
    run_id BIGINT NOT NULL,
    PRIMARY KEY (kind, subject, run_id)
);
CREATE INDEX origins_by_run ON origins (run_id);

-- The examples in rubrics that were taken from a run.
CREATE TABLE pinned_examples (
    id INTEGER PRIMARY KEY AUTOINCREMENT,
    text_hash TEXT NOT NULL,
    run_id BIGINT NOT NULL,
    UNIQUE (text_hash, run_id)
);

ALTER TABLE tokens ADD COLUMN read_only BOOLEAN NOT NULL DEFAULT FALSE;
ALTER TABLE tokens ADD COLUMN expires_at BIGINT;
ALTER TABLE tokens ADD COLUMN run_patterns TEXT NOT NULL DEFAULT '[]'; -- JSON
ALTER TABLE tokens ADD COLUMN restricts_to TEXT NOT NULL DEFAULT '[]'; -- JSON: ids, which may outlive their groups

ALTER TABLE sign_ins ADD COLUMN started_at BIGINT;
ALTER TABLE sign_ins ADD COLUMN address TEXT;
ALTER TABLE sign_ins ADD COLUMN browser TEXT;

-- Its maker, whose runs it draws from.
ALTER TABLE worklists ADD COLUMN drawn_for BIGINT REFERENCES users;
ALTER TABLE worklists ADD COLUMN redacts_for_guests BOOLEAN NOT NULL DEFAULT TRUE;

-- A run's name as it stands in JSON.
CREATE TEMPORARY TABLE quoted_runs AS
SELECT id, '"' || REPLACE(REPLACE(name, '\', '\\'), '"', '\"') || '"' AS name FROM runs;

INSERT INTO origins (kind, subject, run_id)
SELECT 'import', i.id, r.id FROM imports i CROSS JOIN quoted_runs r WHERE REPLACE(i.report, r.name, '') <> i.report;

INSERT INTO origins (kind, subject, run_id)
SELECT 'worklist', w.id, r.id FROM worklists w CROSS JOIN quoted_runs r
WHERE REPLACE(w.draw, '"run":' || r.name, '') <> w.draw
OR w.compares NOT LIKE 'sample%' AND ' ' || w.compares || ' ' LIKE '% ' || r.id || ' %';

-- An export that names no run that is here may have held any.
INSERT INTO origins (kind, subject, run_id)
SELECT 'export', e.id, r.id FROM exports e CROSS JOIN quoted_runs r
WHERE REPLACE(e.record, '"run":' || r.name, '') <> e.record
OR NOT EXISTS (SELECT 1 FROM quoted_runs named WHERE REPLACE(e.record, '"run":' || named.name, '') <> e.record);

DROP TABLE quoted_runs;

INSERT INTO origins (kind, subject, run_id) SELECT 'case', id, run_id FROM cases;

-- Pinned examples are traced to their runs, which takes more than SQL.
INSERT INTO settings (name, value) SELECT 'untraced_examples', 'true' WHERE EXISTS (SELECT 1 FROM reviews);
