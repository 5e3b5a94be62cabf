-- Whether a waiting question's answer is played. An older typed one may have had no `speak`.
ALTER TABLE waiting_questions ADD COLUMN aloud INTEGER NOT NULL DEFAULT 0;
UPDATE waiting_questions SET aloud = text IS NULL;
