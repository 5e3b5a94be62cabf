-- Times are seconds since the epoch.

CREATE TABLE tasks (
    id INTEGER PRIMARY KEY AUTOINCREMENT,
    at REAL NOT NULL,
    "order" TEXT NOT NULL,  -- JSON
    picture BLOB,  -- until the task ends
    schedule INTEGER,
    status TEXT NOT NULL DEFAULT 'waiting',
    note TEXT NOT NULL DEFAULT '',  -- its progress, why it waits, or what went wrong
    sending INTEGER NOT NULL DEFAULT 0,  -- a create has left, and its id has not come back
    rounds INTEGER NOT NULL DEFAULT 0,  -- creates that Google has taken
    interaction TEXT NOT NULL DEFAULT '',
    environment TEXT NOT NULL DEFAULT '',
    result TEXT NOT NULL DEFAULT '',
    sources TEXT NOT NULL DEFAULT '[]',  -- JSON
    files TEXT NOT NULL DEFAULT '[]',  -- JSON: paths in the workspace
    ended_at REAL,
    told INTEGER NOT NULL DEFAULT 0
);

-- What Google holds on behalf of a task.
CREATE TABLE remnants (
    what TEXT NOT NULL,  -- interaction, environment, or run: an interaction that may be at work
    name TEXT NOT NULL,
    task INTEGER NOT NULL,
    PRIMARY KEY (what, name, task)
);

CREATE TABLE schedules (
    id INTEGER PRIMARY KEY AUTOINCREMENT,
    "order" TEXT NOT NULL,  -- JSON
    repeat TEXT NOT NULL,  -- as in: mon,fri 07:30
    last_at REAL NOT NULL  -- when it was made, or last came due
);

CREATE TABLE agents (
    name TEXT PRIMARY KEY,
    environment TEXT NOT NULL
);
