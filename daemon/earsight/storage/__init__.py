"""All that is kept in SQLite: the database, its backups, history, memories and usage."""
