-- Single sign-on.

-- It outlives an identity, which a reset ends.
ALTER TABLE users ADD COLUMN role_source TEXT NOT NULL DEFAULT 'undecided';

-- The identity that a reset ended, until the account has another.
ALTER TABLE users ADD COLUMN former_issuer TEXT;
ALTER TABLE users ADD COLUMN former_subject TEXT;

CREATE TABLE identities (
    user_id BIGINT NOT NULL PRIMARY KEY REFERENCES users,
    issuer TEXT NOT NULL,
    subject TEXT NOT NULL,
    known_as TEXT,
    linked_at BIGINT NOT NULL,
    signed_in_at BIGINT,
    is_turned_away BOOLEAN NOT NULL,
    given_groups TEXT NOT NULL, -- JSON: ids, which may outlive their groups
    UNIQUE (issuer, subject)
);

-- Each gives a role or a group.
CREATE TABLE sso_rules (
    id INTEGER PRIMARY KEY AUTOINCREMENT,
    claim TEXT NOT NULL,
    value TEXT NOT NULL,
    role TEXT,
    group_id BIGINT REFERENCES user_groups ON DELETE CASCADE
);

-- A browser that has gone to the provider, and is expected back or was refused.
CREATE TABLE sso_attempts (
    secret_hash TEXT NOT NULL PRIMARY KEY,
    stage TEXT NOT NULL, -- JSON
    expires_at BIGINT NOT NULL
);
