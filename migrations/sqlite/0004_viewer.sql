-- What a viewer may see.

-- For those from whom the model's name is hidden. Screening fills it in.
ALTER TABLE trajectories ADD COLUMN title_without_models TEXT NOT NULL DEFAULT '';

-- A tag is its author's opinion, so each person's stands by itself. One that was imported or is older has no author.
ALTER TABLE tags RENAME TO old_tags;
CREATE TABLE tags (
    trajectory_id BIGINT NOT NULL REFERENCES trajectories ON DELETE CASCADE,
    tag TEXT NOT NULL,
    tagged_by BIGINT REFERENCES users
);
INSERT INTO tags (trajectory_id, tag) SELECT trajectory_id, tag FROM old_tags;
DROP TABLE old_tags;
CREATE INDEX tags_by_tag ON tags (tag);
CREATE UNIQUE INDEX tags_by_trajectory ON tags (trajectory_id, tag, COALESCE(tagged_by, 0));
