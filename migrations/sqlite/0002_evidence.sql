-- What Passed, whole and Ship rest on.

ALTER TABLE runs ADD COLUMN pass_at DOUBLE PRECISION; -- the least reward that passes
-- Set once a reward above 1 has been seen with no least reward to judge it by.
ALTER TABLE runs ADD COLUMN rewards_above_one BOOLEAN NOT NULL DEFAULT FALSE;

ALTER TABLE trajectories ADD COLUMN statement TEXT; -- a fingerprint of its task's text
ALTER TABLE trajectories ADD COLUMN other_errors BIGINT NOT NULL DEFAULT 0;
ALTER TABLE cases ADD COLUMN statement TEXT;

-- Absent for a plain pass or fail, and where the rubric is not known.
ALTER TABLE machine_labels ADD COLUMN rubric_version_id BIGINT REFERENCES rubric_versions;

-- Files of which an import could not read everything.
CREATE TABLE lost_records (
    id INTEGER PRIMARY KEY AUTOINCREMENT,
    run_id BIGINT NOT NULL REFERENCES runs ON DELETE CASCADE,
    file TEXT NOT NULL,
    import_id BIGINT NOT NULL,
    is_cut BOOLEAN NOT NULL,
    reason TEXT NOT NULL, -- JSON, in both languages
    gave TEXT NOT NULL -- JSON: the fingerprints of the trajectories that it did give
);

-- What a run has lost by deleting or pruning. A row goes when its trajectory is imported again.
CREATE TABLE deleted_trajectories (
    run_id BIGINT NOT NULL REFERENCES runs ON DELETE CASCADE,
    fingerprint BIGINT NOT NULL, -- 0 stands for deletions of which nothing more is known
    PRIMARY KEY (run_id, fingerprint)
);

-- The doubts that leads have accepted in a run's gate.
CREATE TABLE accepted_doubts (
    run_id BIGINT NOT NULL REFERENCES runs ON DELETE CASCADE,
    topic TEXT NOT NULL,
    subjects TEXT NOT NULL, -- JSON
    accepted_by TEXT NOT NULL,
    reason TEXT NOT NULL,
    PRIMARY KEY (run_id, topic)
);

-- Which tasks of the default suite were meant, when they joined the regression suite as mastered.
CREATE TABLE mastered_statements (
    task TEXT NOT NULL,
    statement TEXT NOT NULL,
    PRIMARY KEY (task, statement)
);

-- The suites that a run was moved out of, whose checks and cases may still be meant for it.
CREATE TABLE former_suites (
    run_id BIGINT NOT NULL REFERENCES runs ON DELETE CASCADE,
    suite TEXT NOT NULL,
    PRIMARY KEY (run_id, suite)
);

-- Only the audit log knows of earlier deletions. A prune of all runs names none, and took from those
-- whose first trajectories are gone, or stayed only because people had worked on them.
INSERT INTO deleted_trajectories (run_id, fingerprint) SELECT r.id, 0 FROM runs r WHERE EXISTS (
    SELECT 1 FROM audit a WHERE a.action = 'delete' AND a.at >= r.created_at AND (
        LTRIM(a.detail, '0123456789') = ' trajectories of ' || r.name
        OR LTRIM(a.detail, '0123456789') = ' trajectories of all runs' AND NOT EXISTS (
            SELECT 1 FROM trajectories t WHERE t.run_id = r.id AND t.created_at < r.created_at + 60000
            AND t.id NOT IN (SELECT trajectory_id FROM reviews)
            AND t.id NOT IN (SELECT trajectory_id FROM comments)
            AND t.id NOT IN (SELECT trajectory_id FROM decision_points WHERE marked_by IS NOT NULL)
            AND t.id NOT IN (SELECT i.trajectory_id FROM items i JOIN worklists w ON w.id = i.worklist_id WHERE w.kind = 'round'))));

-- Outcomes, damage and verdicts are worked out again, which takes more than SQL.
INSERT INTO settings (name, value) SELECT 'unfinished_upgrade', 'true' WHERE EXISTS (SELECT 1 FROM trajectories) OR EXISTS (SELECT 1 FROM cases);
