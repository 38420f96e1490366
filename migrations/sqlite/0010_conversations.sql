-- Conversations that are graded as one.

-- The run whose conversations it holds, each as one trajectory. It is no reference, since that run may be deleted first.
ALTER TABLE runs ADD COLUMN conversations_of BIGINT;
ALTER TABLE runs ADD COLUMN may_lack_traces BOOLEAN NOT NULL DEFAULT FALSE; -- that run lacked records when they were joined
ALTER TABLE trajectories ADD COLUMN joined_at BIGINT; -- of a joined conversation: it has all that had come by then
