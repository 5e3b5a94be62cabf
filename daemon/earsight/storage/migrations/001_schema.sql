-- Times are seconds since the epoch, unless a comment says otherwise. A column that can be large
-- comes late in its table, since SQLite reads through a row to reach a column.


-- Tools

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
CREATE INDEX calls_by_question ON calls (question);
CREATE INDEX calls_by_time ON calls (at);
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


-- Tasks

CREATE TABLE tasks (
    id INTEGER PRIMARY KEY AUTOINCREMENT,
    at REAL NOT NULL,
    ended_at REAL,
    schedule INTEGER,  -- the one that started it, which may be gone
    status TEXT NOT NULL DEFAULT 'waiting',
    told INTEGER NOT NULL DEFAULT 0,  -- the wearer has heard how it ended
    erased INTEGER NOT NULL DEFAULT 0,  -- the row stays only for clearing up at Google
    sending INTEGER NOT NULL DEFAULT 0,  -- a create has left, and its id has not come back
    rounds INTEGER NOT NULL DEFAULT 0,  -- creates that Google has taken
    interaction TEXT NOT NULL DEFAULT '',
    environment TEXT NOT NULL DEFAULT '',
    note TEXT NOT NULL DEFAULT '',  -- its progress, why it waits, or what went wrong
    files TEXT NOT NULL DEFAULT '[]',  -- JSON: paths in the workspace
    sources TEXT NOT NULL DEFAULT '[]',  -- JSON
    spec TEXT NOT NULL,  -- JSON: the order
    result TEXT NOT NULL DEFAULT '',
    picture BLOB  -- until the task ends
);

CREATE TABLE held_at_google (
    what TEXT NOT NULL,  -- interaction, environment, or run: an interaction that may be at work
    name TEXT NOT NULL,
    task INTEGER NOT NULL,
    PRIMARY KEY (what, name, task)
) WITHOUT ROWID;

CREATE TABLE schedules (
    id INTEGER PRIMARY KEY AUTOINCREMENT,
    spec TEXT NOT NULL,  -- JSON: the order
    repeat TEXT NOT NULL,  -- as in: mon,fri 07:30
    last_at REAL NOT NULL  -- when it was made, or last came due
);

CREATE TABLE agents (
    name TEXT PRIMARY KEY,
    environment TEXT NOT NULL
);


-- History

CREATE TABLE conversations (
    id INTEGER PRIMARY KEY AUTOINCREMENT,
    key TEXT NOT NULL UNIQUE  -- its name while it is going on
);

CREATE TABLE turns (
    id INTEGER PRIMARY KEY AUTOINCREMENT,
    conversation INTEGER NOT NULL,
    question TEXT NOT NULL,  -- as in calls
    at REAL NOT NULL,
    ended_at REAL NOT NULL,
    heard TEXT NOT NULL,
    said TEXT NOT NULL,
    outcome TEXT NOT NULL,
    answered_by TEXT NOT NULL,
    sources TEXT NOT NULL DEFAULT '[]',  -- JSON
    input_tokens INTEGER NOT NULL DEFAULT 0,
    output_tokens INTEGER NOT NULL DEFAULT 0,
    usd REAL NOT NULL DEFAULT 0
);
CREATE INDEX turns_by_conversation ON turns (conversation);
CREATE INDEX turns_by_question ON turns (question);
CREATE INDEX turns_by_end ON turns (ended_at);

CREATE TABLE turn_media (
    turn INTEGER NOT NULL,
    name TEXT NOT NULL,  -- question.wav, reply.wav or picture.jpg
    content BLOB NOT NULL,
    PRIMARY KEY (turn, name)
);

CREATE TRIGGER turn_takes_its_parts AFTER DELETE ON turns BEGIN
    DELETE FROM turn_media WHERE turn = old.id;
    -- The calls of a task stay, since they are what keeps it from repeating an effect.
    DELETE FROM calls WHERE question = old.question AND NOT untold AND question NOT LIKE 'task-%';
    DELETE FROM conversations WHERE id = old.conversation
        AND NOT EXISTS (SELECT 1 FROM turns WHERE conversation = old.conversation);
END;

-- Questions that were asked with no network. A row goes once its answer has been played.
CREATE TABLE waiting_questions (
    id TEXT PRIMARY KEY,
    asked_at REAL NOT NULL,
    text TEXT,
    audio BLOB NOT NULL,
    jpeg BLOB,
    effects TEXT NOT NULL  -- JSON: a line for each that it had before the network went
);


-- Memories

CREATE TABLE memories (
    id INTEGER PRIMARY KEY AUTOINCREMENT,
    at REAL NOT NULL,
    text TEXT NOT NULL,
    preference INTEGER NOT NULL DEFAULT 0,
    told INTEGER NOT NULL DEFAULT 0,  -- the wearer has heard it confirmed
    picture BLOB
);
CREATE INDEX memories_untold ON memories (id) WHERE NOT told;
CREATE INDEX memories_preferred ON memories (id) WHERE preference;


-- Usage

-- What left the device, summed by the minute. It holds none of the content.
CREATE TABLE receipt (
    id INTEGER PRIMARY KEY AUTOINCREMENT,
    minute INTEGER NOT NULL,  -- since the epoch
    recipient TEXT NOT NULL,
    why TEXT NOT NULL,
    at REAL NOT NULL,
    last_at REAL NOT NULL,
    bytes INTEGER NOT NULL,
    sound_s REAL NOT NULL,
    frames INTEGER NOT NULL,
    UNIQUE (minute, recipient, why)
);

CREATE TABLE spending (
    day TEXT NOT NULL,  -- local, in ISO 8601
    kind TEXT NOT NULL,
    usd REAL NOT NULL,
    unreported_usd REAL NOT NULL,  -- the part of it for which Google gave no usage
    input_tokens INTEGER NOT NULL,
    output_tokens INTEGER NOT NULL,
    PRIMARY KEY (day, kind)
) WITHOUT ROWID;


-- Phones

-- The browsers and relays that have been paired.
CREATE TABLE phones (
    id INTEGER PRIMARY KEY AUTOINCREMENT,
    name TEXT NOT NULL,
    digest BLOB NOT NULL,  -- SHA-256 of its token
    remote INTEGER NOT NULL,  -- it comes over the network, so HTTPS stays on for it
    paired_at REAL NOT NULL  -- seconds since the epoch
);


-- Search

-- All that can be searched. Only the triggers below write here, so that nothing can be deleted
-- and still be found. An id is (kind << 40) + the id of its source, which makes each kind a range
-- that the word index can seek to. The kinds: 0 memory, 1 list item, 2 task, 3 turn.
CREATE TABLE passages (id INTEGER PRIMARY KEY, at REAL NOT NULL, text TEXT NOT NULL);
CREATE INDEX passages_by_time ON passages (at);
CREATE VIRTUAL TABLE words USING fts5 (
    text, content = passages, content_rowid = id, tokenize = 'porter unicode61 remove_diacritics 2'
);
CREATE TABLE meanings (id INTEGER PRIMARY KEY, vector BLOB);  -- null until it is worked out
CREATE INDEX meanings_wanted ON meanings (id) WHERE vector IS NULL;

CREATE TRIGGER passage_added AFTER INSERT ON passages BEGIN
    INSERT INTO words (rowid, text) VALUES (new.id, new.text);
    INSERT INTO meanings (id) VALUES (new.id);
END;
CREATE TRIGGER passage_removed AFTER DELETE ON passages BEGIN
    INSERT INTO words (words, rowid, text) VALUES ('delete', old.id, old.text);
    DELETE FROM meanings WHERE id = old.id;
END;

CREATE TRIGGER memory_added AFTER INSERT ON memories BEGIN
    INSERT INTO passages VALUES (new.id, new.at, new.text);
END;
CREATE TRIGGER memory_edited AFTER UPDATE OF text ON memories BEGIN
    DELETE FROM passages WHERE id = old.id;
    INSERT INTO passages VALUES (new.id, new.at, new.text);
END;
CREATE TRIGGER memory_removed AFTER DELETE ON memories BEGIN
    DELETE FROM passages WHERE id = old.id;
END;

CREATE TRIGGER item_added AFTER INSERT ON list_items BEGIN
    INSERT INTO passages VALUES ((1 << 40) + new.id, new.added_at, new.list || ': ' || new.item);
END;
CREATE TRIGGER item_removed AFTER DELETE ON list_items BEGIN
    DELETE FROM passages WHERE id = (1 << 40) + old.id;
END;

CREATE TRIGGER task_ended AFTER UPDATE OF ended_at, erased ON tasks BEGIN
    DELETE FROM passages WHERE id = (2 << 40) + old.id;
    INSERT INTO passages
    SELECT (2 << 40) + new.id, new.ended_at,
        json_extract(new.spec, '$.request') || char(10) || new.result
    WHERE new.status = 'completed' AND NOT new.erased;
END;
CREATE TRIGGER task_removed AFTER DELETE ON tasks BEGIN
    DELETE FROM passages WHERE id = (2 << 40) + old.id;
END;

CREATE TRIGGER turn_added AFTER INSERT ON turns BEGIN
    INSERT INTO passages VALUES ((3 << 40) + new.id, new.at, new.heard || char(10) || new.said);
END;
CREATE TRIGGER turn_removed AFTER DELETE ON turns BEGIN
    DELETE FROM passages WHERE id = (3 << 40) + old.id;
END;
