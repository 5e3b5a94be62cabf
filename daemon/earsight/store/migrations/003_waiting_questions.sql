-- Questions that were asked with no network. A row goes once its answer has been played.
CREATE TABLE waiting_questions (
    id TEXT PRIMARY KEY,
    asked_at REAL NOT NULL,
    text TEXT,
    audio BLOB NOT NULL,
    jpeg BLOB
);
