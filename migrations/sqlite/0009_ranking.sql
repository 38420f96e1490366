-- Screening against a base, and suites' models.

-- The base that a lead has named. It is no reference: a later run may be named, and a backup restores runs in order.
ALTER TABLE runs ADD COLUMN base_id BIGINT;
ALTER TABLE trajectories ADD COLUMN times_screened BIGINT NOT NULL DEFAULT 0;
ALTER TABLE screenings ADD COLUMN signs TEXT NOT NULL DEFAULT '{}'; -- JSON: what its suite's model is told
ALTER TABLE screenings ADD COLUMN is_ranked BOOLEAN NOT NULL DEFAULT FALSE; -- a base or a model has a part in its suspicion

CREATE TABLE rankings (
    id INTEGER PRIMARY KEY AUTOINCREMENT,
    suite TEXT NOT NULL UNIQUE,
    made_from TEXT NOT NULL DEFAULT '', -- a fingerprint of all that it rests on
    model_check TEXT NOT NULL DEFAULT 'null' -- JSON
);
