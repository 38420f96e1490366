-- Work done in the background.

-- A job's row goes once it is done. Asking for one only ever adds a row, so it waits for no lock.
CREATE TABLE jobs (
    id INTEGER PRIMARY KEY AUTOINCREMENT,
    kind TEXT NOT NULL,
    subject BIGINT NOT NULL, -- the id of a trajectory, a queue or round, or an import, by its kind
    input TEXT, -- JSON
    priority BIGINT NOT NULL, -- the lowest goes first
    batch BIGINT NOT NULL, -- shared by the jobs of one request, which waits for those alone
    max_attempts BIGINT NOT NULL,
    attempts BIGINT NOT NULL DEFAULT 0, -- counted before each starts
    lease TEXT, -- set while it runs, and left behind by a process that dies
    due_at BIGINT NOT NULL DEFAULT 0, -- when its lease runs out, or its next attempt may start
    cancelled BOOLEAN NOT NULL DEFAULT FALSE,
    last_error TEXT, -- JSON, in both languages
    done BIGINT NOT NULL DEFAULT 0,
    total BIGINT NOT NULL DEFAULT 0
);
CREATE INDEX jobs_in_order ON jobs (priority, id);
CREATE INDEX jobs_by_subject ON jobs (subject, kind);
CREATE INDEX jobs_by_batch ON jobs (batch, id);
CREATE INDEX jobs_by_lease ON jobs (lease) WHERE lease IS NOT NULL;

INSERT INTO jobs (kind, subject, priority, batch, max_attempts)
SELECT 'index', trajectory_id, 2, 0, 3 FROM pending ORDER BY owed_since, trajectory_id;
DROP TABLE pending;

-- What older rules screened is screened again.
ALTER TABLE screenings ADD COLUMN rules_version BIGINT NOT NULL DEFAULT 0;
CREATE INDEX screenings_by_rules_version ON screenings (rules_version);

-- The import that last began the file. While its job runs, the file is under way and has not broken off.
ALTER TABLE partial_imports ADD COLUMN import_id BIGINT;
