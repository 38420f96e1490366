-- Themes, shared filters, and an index that knows whose words it holds.

CREATE TABLE themes (
    id INTEGER PRIMARY KEY AUTOINCREMENT,
    text TEXT NOT NULL, -- JSON
    made_by BIGINT REFERENCES users,
    fixed_in BIGINT, -- a run's id, which may outlive the run
    criterion TEXT NOT NULL, -- JSON
    merged_into BIGINT, -- a theme's id
    is_split_off BOOLEAN NOT NULL DEFAULT FALSE,
    former_name TEXT
);

CREATE TABLE theme_labels (
    id INTEGER PRIMARY KEY AUTOINCREMENT,
    theme_id BIGINT NOT NULL REFERENCES themes,
    trajectory_id BIGINT NOT NULL REFERENCES trajectories ON DELETE CASCADE,
    author_id BIGINT NOT NULL REFERENCES users,
    shows BOOLEAN NOT NULL, -- if not, its author looked for the theme and did not find it
    span TEXT NOT NULL,
    quote TEXT NOT NULL,
    splits TEXT NOT NULL DEFAULT '[]', -- JSON
    created_at BIGINT NOT NULL
);
CREATE INDEX theme_labels_by_trajectory ON theme_labels (trajectory_id);
CREATE INDEX theme_labels_by_theme ON theme_labels (theme_id);

ALTER TABLE saved_filters ADD COLUMN is_shared BOOLEAN NOT NULL DEFAULT FALSE;

-- An unfinished upgrade indexes everything by itself.
INSERT INTO jobs (kind, subject, priority, batch, max_attempts)
SELECT 'index', id, 3, 0, 3 FROM trajectories
WHERE NOT EXISTS (SELECT 1 FROM settings WHERE name = 'unfinished_upgrade') ORDER BY id;

-- The built-in rubrics are brought up to date, which takes more than SQL.
INSERT INTO settings (name, value) SELECT 'older_rubrics', 'true' WHERE EXISTS (SELECT 1 FROM rubric_versions);
