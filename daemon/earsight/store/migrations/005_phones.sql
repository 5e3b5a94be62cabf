-- The browsers and relays that have been paired.
CREATE TABLE phones (
    id INTEGER PRIMARY KEY AUTOINCREMENT,
    name TEXT NOT NULL,
    digest BLOB NOT NULL,  -- SHA-256 of its token
    remote INTEGER NOT NULL,  -- it comes over the network, so HTTPS stays on for it
    paired_at REAL NOT NULL  -- seconds since the epoch
);
