-- Writes that name what they saw, and a way back from everything.

-- Which save wrote each answer.
ALTER TABLE drafts ADD COLUMN version BIGINT NOT NULL DEFAULT 1;
ALTER TABLE drafts ADD COLUMN page TEXT NOT NULL DEFAULT '';
ALTER TABLE drafts ADD COLUMN sequence BIGINT NOT NULL DEFAULT 0;

-- A lead may decide outside any queue or round.
ALTER TABLE decisions ADD COLUMN rubric_version_id BIGINT REFERENCES rubric_versions;
UPDATE decisions SET rubric_version_id = (SELECT rubric_version_id FROM worklists w WHERE w.id = decisions.worklist_id);
ALTER TABLE decisions RENAME COLUMN worklist_id TO required_worklist_id;
ALTER TABLE decisions ADD COLUMN worklist_id BIGINT REFERENCES worklists;
UPDATE decisions SET worklist_id = required_worklist_id;
ALTER TABLE decisions DROP COLUMN required_worklist_id;

ALTER TABLE worklists ADD COLUMN closed_at BIGINT;
ALTER TABLE worklists ADD COLUMN compares TEXT; -- the ids of the two runs whose changes it holds
CREATE UNIQUE INDEX worklists_by_comparison ON worklists (compares);

ALTER TABLE cases ADD COLUMN code_outcome TEXT; -- that of its trajectory, kept when that is deleted

CREATE TABLE archived (
    kind TEXT NOT NULL,
    key TEXT NOT NULL, -- its id, or a suite's name
    was_open BOOLEAN NOT NULL, -- a queue or round that archiving closed, and restoring opens again
    PRIMARY KEY (kind, key)
);

-- Acts that took something away from a run's gate.
CREATE TABLE gate_notes (
    id INTEGER PRIMARY KEY AUTOINCREMENT,
    run_id BIGINT NOT NULL REFERENCES runs ON DELETE CASCADE,
    topic TEXT NOT NULL, -- undoing the act takes its notes away by this
    message TEXT NOT NULL, -- JSON, in both languages
    actor TEXT NOT NULL,
    created_at BIGINT NOT NULL
);

CREATE TABLE imported_trajectories (
    import_id BIGINT NOT NULL REFERENCES imports,
    trajectory_id BIGINT NOT NULL REFERENCES trajectories ON DELETE CASCADE,
    PRIMARY KEY (import_id, trajectory_id)
);
CREATE INDEX imported_trajectories_by_trajectory ON imported_trajectories (trajectory_id);

-- Rubrics' translations and items without hindsight are mended, which takes more than SQL.
INSERT INTO settings (name, value) SELECT 'unmended', 'true' WHERE EXISTS (SELECT 1 FROM rubric_versions);
