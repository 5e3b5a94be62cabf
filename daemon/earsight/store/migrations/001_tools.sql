-- Times are seconds since the epoch, unless a comment says otherwise.

CREATE TABLE calls (
    id INTEGER PRIMARY KEY AUTOINCREMENT,
    at REAL NOT NULL,
    life TEXT NOT NULL,  -- which start of the daemon took the call
    question TEXT NOT NULL,
    tool TEXT NOT NULL,
    arguments TEXT NOT NULL,  -- JSON
    fingerprint TEXT,  -- set for as long as the call must not happen again within its question
    approved_by TEXT NOT NULL,
    outcome TEXT NOT NULL,
    response TEXT,  -- JSON
    untold INTEGER NOT NULL  -- the wearer has yet to hear how it ended
);
CREATE UNIQUE INDEX calls_once ON calls (question, fingerprint) WHERE fingerprint IS NOT NULL;
CREATE INDEX calls_untold ON calls (id) WHERE untold;

CREATE TABLE timers (
    id INTEGER PRIMARY KEY AUTOINCREMENT,
    label TEXT NOT NULL,
    due_at REAL NOT NULL,
    -- A countdown has these three,
    seconds REAL,
    boot TEXT,
    due_uptime REAL,  -- seconds since that boot
    -- and a reminder has this one.
    local_time TEXT  -- ISO 8601 with no zone
);

CREATE TABLE list_items (
    id INTEGER PRIMARY KEY AUTOINCREMENT,
    list TEXT NOT NULL,  -- case-folded
    item TEXT NOT NULL,
    added_at REAL NOT NULL
);
CREATE INDEX list_items_by_list ON list_items (list);

CREATE TABLE changes (
    id INTEGER PRIMARY KEY AUTOINCREMENT,
    at REAL NOT NULL,
    summary TEXT NOT NULL,
    kind TEXT NOT NULL,
    details TEXT NOT NULL,  -- JSON, which the undoer of this kind understands
    content BLOB  -- what a file held before
);
