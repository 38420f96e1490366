-- Times are milliseconds since 1970. Ids are never reused. Secrets are stored as hashes.

CREATE TABLE users (
    id INTEGER PRIMARY KEY AUTOINCREMENT,
    name TEXT NOT NULL,
    name_key TEXT NOT NULL UNIQUE, -- the name in lower case
    role TEXT NOT NULL,
    password_hash TEXT,
    active BOOLEAN NOT NULL,
    created_at BIGINT NOT NULL
);

CREATE TABLE sign_ins (
    secret_hash TEXT NOT NULL PRIMARY KEY,
    user_id BIGINT NOT NULL REFERENCES users,
    expires_at BIGINT NOT NULL
);

CREATE TABLE invitations (
    id INTEGER PRIMARY KEY AUTOINCREMENT,
    secret_hash TEXT NOT NULL UNIQUE,
    role TEXT NOT NULL,
    user_id BIGINT REFERENCES users, -- set on a password reset
    first_admin BOOLEAN NOT NULL,
    created_by BIGINT REFERENCES users,
    expires_at BIGINT NOT NULL
);

CREATE TABLE throttles (
    key TEXT NOT NULL PRIMARY KEY,
    attempts BIGINT NOT NULL,
    expires_at BIGINT NOT NULL
);

CREATE TABLE tokens (
    id INTEGER PRIMARY KEY AUTOINCREMENT,
    secret_hash TEXT NOT NULL UNIQUE,
    user_id BIGINT NOT NULL REFERENCES users,
    name TEXT NOT NULL,
    traces_only BOOLEAN NOT NULL,
    created_at BIGINT NOT NULL,
    last_used_at BIGINT
);

-- Names, not references: a row outlives what it is about.
CREATE TABLE audit (
    id INTEGER PRIMARY KEY AUTOINCREMENT,
    at BIGINT NOT NULL,
    actor TEXT NOT NULL,
    action TEXT NOT NULL,
    detail TEXT NOT NULL
);

CREATE TABLE settings (
    name TEXT NOT NULL PRIMARY KEY,
    value TEXT NOT NULL -- JSON
);

-- The number that a redacted value has in its placeholder. The hash is keyed.
CREATE TABLE placeholders (
    name TEXT NOT NULL,
    value_hash TEXT NOT NULL,
    number BIGINT NOT NULL,
    PRIMARY KEY (name, value_hash),
    UNIQUE (name, number)
);

CREATE TABLE imports (
    id INTEGER PRIMARY KEY AUTOINCREMENT,
    name TEXT NOT NULL,
    actor TEXT NOT NULL,
    started_at BIGINT NOT NULL,
    report TEXT -- JSON; absent until the import finishes
);

-- Files that have given a run some of their trajectories, and not all: the import is under way, broke off or lost a record.
CREATE TABLE partial_imports (
    run TEXT NOT NULL,
    file TEXT NOT NULL,
    PRIMARY KEY (run, file)
);

CREATE TABLE runs (
    id INTEGER PRIMARY KEY AUTOINCREMENT,
    name TEXT NOT NULL UNIQUE,
    created_at BIGINT NOT NULL,
    about TEXT NOT NULL DEFAULT '{}' -- JSON
);

CREATE TABLE suites (
    name TEXT NOT NULL PRIMARY KEY,
    version BIGINT NOT NULL, -- rises with every change to its tasks
    settings TEXT NOT NULL -- JSON
);

-- Append-only: a suite at a version holds each task's latest row up to that version.
CREATE TABLE tasks (
    suite TEXT NOT NULL REFERENCES suites,
    origin TEXT NOT NULL, -- the suite that the task belongs to; a regression suite only refers to it
    task TEXT NOT NULL,
    version BIGINT NOT NULL,
    definition TEXT, -- JSON; absent once it is taken out
    PRIMARY KEY (suite, origin, task, version)
);
CREATE INDEX tasks_by_origin ON tasks (origin, task);
CREATE INDEX tasks_by_id ON tasks (suite, task, origin);

CREATE TABLE trajectories (
    id INTEGER PRIMARY KEY AUTOINCREMENT,
    run_id BIGINT NOT NULL REFERENCES runs,
    source_id TEXT NOT NULL,
    digest TEXT NOT NULL,
    suite TEXT NOT NULL,
    format TEXT NOT NULL,
    channel TEXT, -- the stem of its file, or empty if sent live; absent if an import's --run decided
    run_named BOOLEAN NOT NULL, -- until a piece names its run, it waits in a default one
    unredacted BOOLEAN NOT NULL DEFAULT FALSE, -- some of it was stored without redaction
    created_at BIGINT NOT NULL,
    updated_at BIGINT NOT NULL,
    revision BIGINT NOT NULL DEFAULT 0, -- rises with every arrival that changes it
    records BIGINT NOT NULL DEFAULT 0,
    duplicates BIGINT NOT NULL DEFAULT 0,
    -- Derived from its segments.
    task TEXT,
    task_order TEXT, -- the task with its numbers padded, so that 2 sorts before 10
    trial BIGINT,
    title TEXT NOT NULL DEFAULT '',
    model TEXT,
    reward DOUBLE PRECISION,
    code_outcome TEXT NOT NULL DEFAULT 'unknown',
    steps BIGINT NOT NULL DEFAULT 0,
    errors BIGINT NOT NULL DEFAULT 0,
    tokens BIGINT,
    cost_usd DOUBLE PRECISION,
    started_at BIGINT,
    duration_ms BIGINT,
    conversation TEXT,
    damaged BOOLEAN NOT NULL DEFAULT FALSE,
    stopped_by_environment BOOLEAN NOT NULL DEFAULT FALSE,
    suspicion DOUBLE PRECISION,
    -- Derived from its reviews.
    blames_environment BOOLEAN,
    checkpoint_credit DOUBLE PRECISION,
    verdict TEXT,
    review_state TEXT NOT NULL DEFAULT 'unreviewed',
    UNIQUE (source_id, run_id, digest)
);
CREATE INDEX trajectories_by_run ON trajectories (run_id, id);
CREATE INDEX trajectories_by_task ON trajectories (run_id, task_order, trial);
-- Holds all that the plain list counts and sorts by.
CREATE INDEX trajectories_listed ON trajectories (run_id DESC, task_order, trial, id, model, format);
CREATE INDEX trajectories_by_task_id ON trajectories (task);
CREATE INDEX trajectories_by_model ON trajectories (model) WHERE model IS NOT NULL;
CREATE INDEX trajectories_by_conversation ON trajectories (conversation) WHERE conversation IS NOT NULL;

-- What one write added to one trajectory. Never changed afterwards.
CREATE TABLE segments (
    id INTEGER PRIMARY KEY AUTOINCREMENT,
    trajectory_id BIGINT NOT NULL REFERENCES trajectories ON DELETE CASCADE,
    codec TEXT NOT NULL,
    record_keys BLOB NOT NULL, -- a fingerprint per span, head and source record
    content_keys BLOB NOT NULL, -- a hash per text in `content`
    structure BLOB NOT NULL,
    content BLOB NOT NULL,
    source BLOB NOT NULL
);
CREATE INDEX segments_by_trajectory ON segments (trajectory_id);

-- Trajectories whose derived columns and rows are out of date.
CREATE TABLE pending (
    trajectory_id BIGINT NOT NULL PRIMARY KEY REFERENCES trajectories ON DELETE CASCADE,
    owed_since BIGINT NOT NULL,
    leased_until BIGINT NOT NULL
);
CREATE INDEX pending_in_order ON pending (owed_since, trajectory_id);

CREATE TABLE metadata (
    trajectory_id BIGINT NOT NULL REFERENCES trajectories ON DELETE CASCADE,
    key TEXT NOT NULL,
    value TEXT NOT NULL
);
CREATE INDEX metadata_by_trajectory ON metadata (trajectory_id);

CREATE TABLE problems (
    id INTEGER PRIMARY KEY AUTOINCREMENT,
    trajectory_id BIGINT NOT NULL REFERENCES trajectories ON DELETE CASCADE,
    kind TEXT NOT NULL,
    message TEXT NOT NULL, -- JSON, in both languages
    span TEXT
);
CREATE INDEX problems_by_trajectory ON problems (trajectory_id);

CREATE TABLE screenings (
    trajectory_id BIGINT NOT NULL PRIMARY KEY REFERENCES trajectories ON DELETE CASCADE,
    profile TEXT NOT NULL, -- JSON: what other trials are compared with
    proposals TEXT NOT NULL -- JSON: the span ids of proposed decision points
);

CREATE TABLE facts (
    trajectory_id BIGINT NOT NULL PRIMARY KEY REFERENCES trajectories ON DELETE CASCADE,
    facts TEXT NOT NULL, -- JSON: what reports count
    steps TEXT NOT NULL -- JSON: the span ids that open its steps
);

CREATE TABLE flags (
    trajectory_id BIGINT NOT NULL REFERENCES trajectories ON DELETE CASCADE,
    rule TEXT NOT NULL,
    span TEXT NOT NULL,
    evidence TEXT NOT NULL, -- JSON, in both languages
    weight DOUBLE PRECISION NOT NULL
);
CREATE INDEX flags_by_trajectory ON flags (trajectory_id, rule);

-- Apart from the flags, so that screening again loses none.
CREATE TABLE flag_votes (
    trajectory_id BIGINT NOT NULL REFERENCES trajectories ON DELETE CASCADE,
    user_id BIGINT NOT NULL REFERENCES users,
    rule TEXT NOT NULL,
    span TEXT NOT NULL,
    confirmed BOOLEAN NOT NULL,
    PRIMARY KEY (trajectory_id, user_id, rule, span)
);
CREATE INDEX flag_votes_by_rule ON flag_votes (rule, confirmed);

CREATE TABLE checkpoints (
    id INTEGER PRIMARY KEY AUTOINCREMENT,
    suite TEXT NOT NULL,
    task TEXT NOT NULL,
    name TEXT NOT NULL,
    pass_condition TEXT NOT NULL,
    retired BOOLEAN NOT NULL
);

CREATE TABLE tags (
    trajectory_id BIGINT NOT NULL REFERENCES trajectories ON DELETE CASCADE,
    tag TEXT NOT NULL,
    PRIMARY KEY (trajectory_id, tag)
);
CREATE INDEX tags_by_tag ON tags (tag);

CREATE TABLE saved_filters (
    user_id BIGINT NOT NULL REFERENCES users,
    name TEXT NOT NULL,
    filter TEXT NOT NULL, -- JSON
    PRIMARY KEY (user_id, name)
);

CREATE TABLE decision_points (
    trajectory_id BIGINT NOT NULL REFERENCES trajectories ON DELETE CASCADE,
    span TEXT NOT NULL,
    marked_by BIGINT REFERENCES users,
    PRIMARY KEY (trajectory_id, span)
);

CREATE TABLE rubric_versions (
    id INTEGER PRIMARY KEY AUTOINCREMENT,
    rubric_id BIGINT NOT NULL,
    version BIGINT NOT NULL,
    rubric TEXT NOT NULL, -- JSON
    created_at BIGINT NOT NULL,
    UNIQUE (rubric_id, version)
);

-- Queues and rounds.
CREATE TABLE worklists (
    id INTEGER PRIMARY KEY AUTOINCREMENT,
    kind TEXT NOT NULL,
    name TEXT NOT NULL,
    instructions TEXT NOT NULL,
    rubric_version_id BIGINT NOT NULL REFERENCES rubric_versions,
    created_at BIGINT NOT NULL,
    revealed_at BIGINT,
    hides_outcome BOOLEAN NOT NULL,
    hides_models BOOLEAN NOT NULL,
    hides_future BOOLEAN NOT NULL,
    overlap TEXT NOT NULL, -- JSON
    draw TEXT, -- JSON
    uses_proposals BOOLEAN NOT NULL,
    targets TEXT NOT NULL, -- JSON
    follows BIGINT UNIQUE REFERENCES worklists,
    gold_share DOUBLE PRECISION NOT NULL
);

-- Where a live discussion stands. It has a row only while it lasts.
CREATE TABLE discussions (
    worklist_id BIGINT NOT NULL PRIMARY KEY REFERENCES worklists ON DELETE CASCADE,
    led_by BIGINT NOT NULL REFERENCES users,
    trajectory_id BIGINT NOT NULL REFERENCES trajectories ON DELETE CASCADE,
    span TEXT NOT NULL,
    criterion TEXT NOT NULL,
    changed_at BIGINT NOT NULL -- rises with every move, verdict or repair
);

-- Every trajectory that a queue's draw has looked at. It stays in the estimate's count even if it is deleted.
CREATE TABLE candidates (
    worklist_id BIGINT NOT NULL REFERENCES worklists ON DELETE CASCADE,
    trajectory_id BIGINT NOT NULL,
    suspicion DOUBLE PRECISION NOT NULL,
    flagged BOOLEAN NOT NULL,
    probability DOUBLE PRECISION, -- absent unless it was drawn
    PRIMARY KEY (worklist_id, trajectory_id)
);

CREATE TABLE worklist_reviewers (
    worklist_id BIGINT NOT NULL REFERENCES worklists ON DELETE CASCADE,
    user_id BIGINT NOT NULL REFERENCES users,
    PRIMARY KEY (worklist_id, user_id)
);

CREATE TABLE items (
    id INTEGER PRIMARY KEY AUTOINCREMENT,
    worklist_id BIGINT NOT NULL REFERENCES worklists ON DELETE CASCADE,
    trajectory_id BIGINT NOT NULL REFERENCES trajectories ON DELETE CASCADE,
    decision_points TEXT, -- JSON span ids, where they are fixed
    point_count BIGINT NOT NULL,
    place DOUBLE PRECISION NOT NULL, -- the lowest is handed out first
    blind BOOLEAN NOT NULL, -- its reviews are hidden from all but their authors
    gold_of BIGINT REFERENCES worklists, -- set if it only checks its reviewers against the verdicts reached there
    UNIQUE (worklist_id, trajectory_id)
);
CREATE INDEX items_in_order ON items (worklist_id, place, id);
CREATE INDEX items_by_trajectory ON items (trajectory_id);
CREATE INDEX items_blind ON items (worklist_id, trajectory_id) WHERE blind;

-- One row per review that an item needs.
CREATE TABLE slots (
    id INTEGER PRIMARY KEY AUTOINCREMENT,
    item_id BIGINT NOT NULL REFERENCES items ON DELETE CASCADE,
    reviewer_id BIGINT REFERENCES users,
    done BOOLEAN NOT NULL,
    touched_at BIGINT, -- when its reviewer took or last saved it; absent if it was given to them
    sent_back TEXT, -- the lead's note
    UNIQUE (item_id, reviewer_id)
);
CREATE INDEX slots_by_reviewer ON slots (reviewer_id, done);
CREATE INDEX slots_unfinished ON slots (item_id) WHERE NOT done;

CREATE TABLE skips (
    item_id BIGINT NOT NULL REFERENCES items ON DELETE CASCADE,
    reviewer_id BIGINT NOT NULL REFERENCES users,
    reason TEXT NOT NULL,
    created_at BIGINT NOT NULL,
    PRIMARY KEY (item_id, reviewer_id)
);

CREATE TABLE comments (
    id INTEGER PRIMARY KEY AUTOINCREMENT,
    trajectory_id BIGINT NOT NULL REFERENCES trajectories ON DELETE CASCADE,
    span TEXT NOT NULL,
    author_id BIGINT NOT NULL REFERENCES users,
    text TEXT NOT NULL,
    created_at BIGINT NOT NULL
);
CREATE INDEX comments_by_trajectory ON comments (trajectory_id);

CREATE TABLE reviews (
    id INTEGER PRIMARY KEY AUTOINCREMENT,
    trajectory_id BIGINT NOT NULL REFERENCES trajectories,
    reviewer_id BIGINT NOT NULL REFERENCES users,
    rubric_version_id BIGINT NOT NULL REFERENCES rubric_versions,
    worklist_id BIGINT REFERENCES worklists,
    revision BIGINT NOT NULL, -- 0 until submitted
    submitted_at BIGINT,
    confirmed BIGINT NOT NULL DEFAULT 0, -- decision points confirmed without hindsight
    active_ms BIGINT NOT NULL DEFAULT 0,
    imported BOOLEAN NOT NULL DEFAULT FALSE,
    gold BOOLEAN NOT NULL DEFAULT FALSE -- it only checks its reviewer, and counts for nothing else
);
CREATE UNIQUE INDEX reviews_by_key ON reviews (trajectory_id, reviewer_id, rubric_version_id, (COALESCE(worklist_id, 0)));
CREATE INDEX reviews_by_worklist ON reviews (worklist_id, reviewer_id, trajectory_id);

-- The answers as they stand on the reviewer's screen.
CREATE TABLE drafts (
    review_id BIGINT NOT NULL REFERENCES reviews ON DELETE CASCADE,
    span TEXT NOT NULL, -- empty for the whole trajectory
    criterion TEXT NOT NULL,
    state TEXT NOT NULL,
    value TEXT NOT NULL,
    note TEXT NOT NULL,
    quotes TEXT NOT NULL, -- JSON
    PRIMARY KEY (review_id, span, criterion)
);

-- Append-only. Each revision holds every answer of that submission; revision 0, those confirmed without hindsight.
CREATE TABLE labels (
    id INTEGER PRIMARY KEY AUTOINCREMENT,
    review_id BIGINT NOT NULL REFERENCES reviews,
    revision BIGINT NOT NULL,
    span TEXT NOT NULL,
    criterion TEXT NOT NULL,
    state TEXT NOT NULL,
    value TEXT NOT NULL,
    note TEXT NOT NULL,
    quotes TEXT NOT NULL, -- JSON
    created_at BIGINT NOT NULL,
    UNIQUE (review_id, revision, span, criterion)
);

-- Leads' verdicts. Append-only: the latest on a question counts.
CREATE TABLE decisions (
    id INTEGER PRIMARY KEY AUTOINCREMENT,
    trajectory_id BIGINT NOT NULL REFERENCES trajectories ON DELETE CASCADE,
    worklist_id BIGINT NOT NULL REFERENCES worklists,
    decided_by BIGINT NOT NULL REFERENCES users,
    why TEXT NOT NULL,
    span TEXT NOT NULL,
    criterion TEXT NOT NULL,
    state TEXT NOT NULL,
    value TEXT NOT NULL,
    note TEXT NOT NULL,
    quotes TEXT NOT NULL, -- JSON
    created_at BIGINT NOT NULL
);
CREATE INDEX decisions_by_trajectory ON decisions (trajectory_id);

-- Models and scripts that give labels. They are never counted as people.
CREATE TABLE graders (
    id INTEGER PRIMARY KEY AUTOINCREMENT,
    name TEXT NOT NULL,
    version TEXT NOT NULL,
    kind TEXT NOT NULL,
    UNIQUE (name, version)
);

-- Append-only: a grader's latest on a question counts.
CREATE TABLE machine_labels (
    id INTEGER PRIMARY KEY AUTOINCREMENT,
    grader_id BIGINT NOT NULL REFERENCES graders,
    trajectory_id BIGINT NOT NULL REFERENCES trajectories ON DELETE CASCADE,
    span TEXT NOT NULL,
    criterion TEXT NOT NULL,
    state TEXT NOT NULL,
    value TEXT NOT NULL,
    note TEXT NOT NULL,
    quotes TEXT NOT NULL, -- JSON
    created_at BIGINT NOT NULL
);
CREATE INDEX machine_labels_by_trajectory ON machine_labels (trajectory_id, grader_id);
CREATE INDEX machine_labels_by_grader ON machine_labels (grader_id);

-- A case outlives its trajectory.
CREATE TABLE cases (
    id INTEGER PRIMARY KEY AUTOINCREMENT,
    case_id TEXT NOT NULL UNIQUE,
    trajectory_id BIGINT REFERENCES trajectories ON DELETE SET NULL,
    run_id BIGINT NOT NULL, -- runs with a higher id are later
    suite TEXT NOT NULL,
    task TEXT NOT NULL,
    regression BOOLEAN NOT NULL
);
CREATE INDEX cases_by_trajectory ON cases (trajectory_id);

CREATE TABLE case_versions (
    case_id BIGINT NOT NULL REFERENCES cases,
    version BIGINT NOT NULL,
    text TEXT NOT NULL, -- JSON
    author_id BIGINT NOT NULL REFERENCES users,
    created_at BIGINT NOT NULL,
    PRIMARY KEY (case_id, version)
);

CREATE TABLE exports (
    id INTEGER PRIMARY KEY AUTOINCREMENT,
    record TEXT NOT NULL -- JSON
);

-- Saves already applied, so that a retry changes nothing.
CREATE TABLE saves (
    review_id BIGINT NOT NULL REFERENCES reviews ON DELETE CASCADE,
    save_id TEXT NOT NULL,
    PRIMARY KEY (review_id, save_id)
);

-- Only in SQLite

-- The word index. A row's id is its trajectory's. It holds neither the text nor positions.
CREATE VIRTUAL TABLE words USING fts5 (
    keys, content = '', contentless_delete = 1, detail = none, tokenize = "ascii tokenchars '_'"
);
CREATE TRIGGER words_follow_trajectories AFTER DELETE ON trajectories BEGIN
    DELETE FROM words WHERE rowid = old.id;
END;
