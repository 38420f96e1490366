-- Model endpoints, judges and their jobs, and live trajectories that are still arriving.

CREATE TABLE endpoints (
    id INTEGER PRIMARY KEY AUTOINCREMENT,
    name TEXT NOT NULL UNIQUE,
    settings TEXT NOT NULL -- JSON; it names a key's variable, and never holds the key
);

-- A row for each version. Its answers are its grader's labels.
CREATE TABLE judges (
    grader_id BIGINT NOT NULL PRIMARY KEY REFERENCES graders ON DELETE CASCADE,
    family BIGINT NOT NULL, -- the id of its first version
    number BIGINT NOT NULL,
    endpoint_id BIGINT REFERENCES endpoints ON DELETE SET NULL,
    model TEXT NOT NULL,
    rubric_version_id BIGINT NOT NULL REFERENCES rubric_versions,
    criteria TEXT NOT NULL, -- JSON
    instructions TEXT NOT NULL,
    sees_outcome BOOLEAN NOT NULL,
    lang TEXT NOT NULL,
    approval TEXT, -- JSON
    created_at BIGINT NOT NULL
);

CREATE TABLE judgements (
    trajectory_id BIGINT NOT NULL REFERENCES trajectories ON DELETE CASCADE,
    grader_id BIGINT NOT NULL REFERENCES judges ON DELETE CASCADE,
    extent BIGINT NOT NULL, -- it goes, with its labels, when the trajectory's is another
    outcome TEXT NOT NULL,
    finds_fault BOOLEAN NOT NULL,
    can_decide BOOLEAN NOT NULL,
    is_unsure BOOLEAN NOT NULL,
    is_example BOOLEAN NOT NULL,
    wrong_step TEXT NOT NULL,
    left_out TEXT NOT NULL, -- JSON
    PRIMARY KEY (trajectory_id, grader_id)
);
CREATE INDEX judgements_by_grader ON judgements (grader_id);

-- Who has been shown a judge's answer to a trajectory.
CREATE TABLE sightings (
    trajectory_id BIGINT NOT NULL REFERENCES trajectories ON DELETE CASCADE,
    user_id BIGINT NOT NULL REFERENCES users,
    is_read BOOLEAN NOT NULL, -- with its reasons, and not just in a list or a file
    PRIMARY KEY (trajectory_id, user_id)
);
ALTER TABLE reviews ADD COLUMN suggested BOOLEAN NOT NULL DEFAULT FALSE;
ALTER TABLE reviews ADD COLUMN could_know_judge BOOLEAN NOT NULL DEFAULT FALSE;
-- The judge whose answers a queue shows. The id may outlive it.
ALTER TABLE worklists ADD COLUMN suggests BIGINT;

CREATE TABLE judgings (
    id INTEGER PRIMARY KEY AUTOINCREMENT,
    work TEXT NOT NULL, -- JSON
    grader_id BIGINT REFERENCES judges ON DELETE CASCADE,
    endpoint_id BIGINT REFERENCES endpoints ON DELETE SET NULL,
    model TEXT NOT NULL,
    run_id BIGINT, -- it may outlive the run
    live_share DOUBLE PRECISION,
    lang TEXT NOT NULL,
    told TEXT NOT NULL,
    reason TEXT, -- JSON, in both languages
    not_before BIGINT NOT NULL DEFAULT 0,
    strikes BIGINT NOT NULL DEFAULT 0, -- how often in a row it has had to wait for the endpoint
    is_answering BOOLEAN NOT NULL DEFAULT FALSE, -- whether the endpoint has answered since it was last started
    touched_at BIGINT NOT NULL DEFAULT 0, -- when it was last started or worked on
    token_cap BIGINT NOT NULL,
    input BIGINT NOT NULL DEFAULT 0,
    cached BIGINT NOT NULL DEFAULT 0,
    output BIGINT NOT NULL DEFAULT 0,
    unconfirmed BIGINT NOT NULL DEFAULT 0,
    day BIGINT NOT NULL DEFAULT 0, -- for a daily cap: the day in UTC, and what was spent before it
    spent_before BIGINT NOT NULL DEFAULT 0,
    started_by BIGINT REFERENCES users,
    created_at BIGINT NOT NULL,
    proposal TEXT -- JSON
);

CREATE TABLE judging_items (
    id INTEGER PRIMARY KEY AUTOINCREMENT,
    judging_id BIGINT NOT NULL REFERENCES judgings ON DELETE CASCADE,
    trajectory_id BIGINT REFERENCES trajectories ON DELETE CASCADE,
    place BIGINT NOT NULL, -- the lowest goes first
    status TEXT NOT NULL,
    lease TEXT,
    leased_until BIGINT NOT NULL DEFAULT 0,
    attempts BIGINT NOT NULL DEFAULT 0,
    reserved BIGINT NOT NULL DEFAULT 0, -- the most tokens that its call under way can take
    is_paid BOOLEAN NOT NULL DEFAULT FALSE,
    failure TEXT,
    detail TEXT NOT NULL DEFAULT '',
    extent BIGINT,
    failed_calls TEXT, -- JSON: by prompt's hash, how each paid call has failed since it was opened
    left_out TEXT, -- JSON
    span TEXT NOT NULL DEFAULT '',
    criterion TEXT NOT NULL DEFAULT '',
    state TEXT NOT NULL DEFAULT 'not_answered',
    value TEXT NOT NULL DEFAULT '',
    note TEXT NOT NULL DEFAULT '',
    quotes TEXT NOT NULL DEFAULT '[]', -- JSON
    UNIQUE (trajectory_id, judging_id)
);
CREATE INDEX judging_items_in_order ON judging_items (judging_id, status, place);
CREATE INDEX judging_items_leased ON judging_items (judging_id) WHERE lease IS NOT NULL;

-- Valid replies, so that no prompt is paid for twice.
CREATE TABLE model_replies (
    prompt_hash TEXT NOT NULL PRIMARY KEY,
    trajectory_id BIGINT NOT NULL REFERENCES trajectories ON DELETE CASCADE,
    reply TEXT NOT NULL
);
CREATE INDEX model_replies_by_trajectory ON model_replies (trajectory_id);

-- How much of its transcript is there.
ALTER TABLE trajectories ADD COLUMN extent BIGINT NOT NULL DEFAULT 0;
ALTER TABLE trajectories ADD COLUMN is_arriving BOOLEAN NOT NULL DEFAULT FALSE;
-- It would be damaged, but what it lacks may yet arrive.
ALTER TABLE trajectories ADD COLUMN awaits_parts BOOLEAN NOT NULL DEFAULT FALSE;
CREATE INDEX trajectories_arriving ON trajectories (updated_at) WHERE is_arriving;
