-- Whether a waiting question's answer is played. An older typed one may have had no `speak`.
ALTER TABLE waiting_questions ADD COLUMN aloud INTEGER NOT NULL DEFAULT 0;
UPDATE waiting_questions SET aloud = text IS NULL;


-- The clock

-- The times of records are stamps, which never go backwards. These rows give their dates and ages:
-- see clock/timeline.py.
CREATE TABLE clock_segments (
    stamp REAL PRIMARY KEY,
    boot TEXT NOT NULL,
    uptime REAL NOT NULL,
    wall REAL NOT NULL,
    trusted INTEGER NOT NULL,
    seconds REAL NOT NULL
) WITHOUT ROWID;

-- A countdown was set at the stamp due_at - seconds. Its boot and due_uptime are no longer read,
-- and stay because the records for undo name them.
ALTER TABLE timers ADD COLUMN set_at REAL;  -- the stamp of a reminder

-- Its read-out was cut off or could not be given, so it stays unconfirmed and is not read again.
ALTER TABLE memories ADD COLUMN dismissed INTEGER NOT NULL DEFAULT 0;
-- The words are the wearer's own, not a model's. Of an older item, that is not known.
ALTER TABLE list_items ADD COLUMN confirmed INTEGER NOT NULL DEFAULT 0;
-- The change was taken back, and this row holds what it takes to restore it.
ALTER TABLE changes ADD COLUMN undone INTEGER NOT NULL DEFAULT 0;


-- Modes that are on, or have yet to finish.
CREATE TABLE modes (
    id INTEGER PRIMARY KEY AUTOINCREMENT,
    at REAL NOT NULL,
    mode TEXT NOT NULL,
    about TEXT NOT NULL,
    seconds REAL NOT NULL,  -- its time limit
    announced INTEGER NOT NULL DEFAULT 0,
    state TEXT NOT NULL DEFAULT '{}'  -- JSON, which only the mode reads
);


-- Timers and lists: see timers/timer.py

ALTER TABLE timers ADD COLUMN kind TEXT;
ALTER TABLE timers ADD COLUMN length_s REAL;
ALTER TABLE timers ADD COLUMN paused_s REAL;
ALTER TABLE timers ADD COLUMN repeat TEXT;
ALTER TABLE timers ADD COLUMN repeat_from TEXT;  -- local, in ISO 8601: the rule's DTSTART
ALTER TABLE timers ADD COLUMN moved_s REAL NOT NULL DEFAULT 0;
ALTER TABLE timers ADD COLUMN missed_at REAL;
ALTER TABLE schedules ADD COLUMN repeat_from TEXT;
ALTER TABLE list_items ADD COLUMN done INTEGER NOT NULL DEFAULT 0;
