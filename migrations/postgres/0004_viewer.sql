-- What a viewer may see.

-- For those from whom the model's name is hidden. Screening fills it in.
ALTER TABLE trajectories ADD COLUMN title_without_models TEXT COLLATE "C" NOT NULL DEFAULT '';

-- A tag is its author's opinion, so each person's stands by itself. One that was imported or is older has no author.
ALTER TABLE tags DROP CONSTRAINT tags_pkey;
ALTER TABLE tags ADD COLUMN tagged_by BIGINT REFERENCES users;
CREATE UNIQUE INDEX tags_by_trajectory ON tags (trajectory_id, tag, COALESCE(tagged_by, 0));
