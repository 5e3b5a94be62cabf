"""Installs the daemon as a systemd user service, and removes it again."""
