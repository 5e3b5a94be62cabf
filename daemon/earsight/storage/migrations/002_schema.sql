-- A record's time is a stamp, which never goes backwards, unless a comment says otherwise.

-- The clock

-- These rows give each stamp its date and age: see clock/timeline.py.
CREATE TABLE clock_segments (
    stamp REAL PRIMARY KEY,
    boot TEXT NOT NULL,
    uptime REAL NOT NULL,
    wall REAL NOT NULL,
    trusted INTEGER NOT NULL,
    seconds REAL NOT NULL
) WITHOUT ROWID;

-- Timers and schedules

-- See timers/timer.py. The older columns boot and due_uptime are no longer read. They stay because
-- the records for undo name them.
ALTER TABLE timers ADD COLUMN set_at REAL;
ALTER TABLE timers ADD COLUMN kind TEXT;
ALTER TABLE timers ADD COLUMN length_s REAL;
ALTER TABLE timers ADD COLUMN paused_s REAL;
ALTER TABLE timers ADD COLUMN repeat TEXT;
ALTER TABLE timers ADD COLUMN repeat_from TEXT;  -- local, in ISO 8601: the rule's DTSTART
ALTER TABLE timers ADD COLUMN moved_s REAL NOT NULL DEFAULT 0;
ALTER TABLE timers ADD COLUMN missed_at REAL;
ALTER TABLE schedules ADD COLUMN repeat_from TEXT;

-- Lists, memories and undo

-- The words are the wearer's own, not a model's. Of an older item, that is not known.
ALTER TABLE list_items ADD COLUMN confirmed INTEGER NOT NULL DEFAULT 0;
ALTER TABLE list_items ADD COLUMN done INTEGER NOT NULL DEFAULT 0;

-- Its read-out was cut off or could not be given, so it stays unconfirmed and is not read again.
ALTER TABLE memories ADD COLUMN dismissed INTEGER NOT NULL DEFAULT 0;

-- The change was taken back, and this row holds what it takes to restore it.
ALTER TABLE changes ADD COLUMN undone INTEGER NOT NULL DEFAULT 0;

-- Waiting questions

-- Whether the answer is played. An older typed question may have had no `speak`.
ALTER TABLE waiting_questions ADD COLUMN aloud INTEGER NOT NULL DEFAULT 0;
UPDATE waiting_questions SET aloud = text IS NULL;

-- Modes

-- Those that are on, or have yet to finish.
CREATE TABLE modes (
    id INTEGER PRIMARY KEY AUTOINCREMENT,
    at REAL NOT NULL,
    mode TEXT NOT NULL,
    about TEXT NOT NULL,
    seconds REAL NOT NULL,  -- its time limit
    announced INTEGER NOT NULL DEFAULT 0,
    state TEXT NOT NULL DEFAULT '{}'  -- JSON, which only the mode reads
);

-- Notes of meetings

-- The search index of the files in the workspace's notes/. It can be rebuilt from them.
CREATE TABLE notes (
    id INTEGER PRIMARY KEY,  -- as in the file's name
    path TEXT NOT NULL,
    version TEXT NOT NULL  -- the file's time and size when it was indexed
);
CREATE TABLE note_passages (
    id INTEGER PRIMARY KEY AUTOINCREMENT,
    note INTEGER NOT NULL,
    at REAL NOT NULL,
    text TEXT NOT NULL
);
CREATE INDEX note_passages_by_note ON note_passages (note);
CREATE TRIGGER note_passage_added AFTER INSERT ON note_passages BEGIN
    INSERT INTO passages VALUES ((4 << 40) + new.id, new.at, new.text);
END;
CREATE TRIGGER note_passage_removed AFTER DELETE ON note_passages BEGIN
    DELETE FROM passages WHERE id = (4 << 40) + old.id;
END;


-- Pairing

ALTER TABLE phones ADD COLUMN seen_at REAL;  -- a stamp, up to an hour behind
-- The links that have not been used.
CREATE TABLE invitations (
    digest BLOB NOT NULL,  -- SHA-256 of its code
    remote INTEGER NOT NULL,
    made_at REAL NOT NULL
);
-- Other programs

-- Their tokens. They are apart from the phones, so that none can be taken for one.
CREATE TABLE scoped_tokens (
    name TEXT PRIMARY KEY COLLATE NOCASE,
    digest BLOB NOT NULL,  -- SHA-256 of the token
    scope TEXT NOT NULL,  -- a key of SCOPES, in api/tokens.py
    remote INTEGER NOT NULL,
    made_at REAL NOT NULL
);
-- Their messages that have yet to be said.
CREATE TABLE inbox (
    question TEXT PRIMARY KEY,  -- as in calls
    at REAL NOT NULL,
    sender TEXT NOT NULL,
    text TEXT NOT NULL
);


-- The owner's voice

-- One row, if it is enrolled: see audio/speaker_id.py
CREATE TABLE voiceprint (
    id INTEGER PRIMARY KEY CHECK (id = 1),
    at REAL NOT NULL,
    vector BLOB NOT NULL,  -- little-endian floats of 32 bits
    speech_s REAL NOT NULL
);


-- Calendars

CREATE TABLE calendar_cache (
    key TEXT PRIMARY KEY,  -- a hash of the calendar's name, address and user
    fetched_at REAL NOT NULL,
    agenda BLOB NOT NULL  -- JSON
);
-- The alarms that have been announced.
CREATE TABLE calendar_alarms (
    key TEXT PRIMARY KEY,  -- a hash of the event's title and start, and the alarm's time
    ends_at REAL NOT NULL  -- of the event, on the wall clock
);
