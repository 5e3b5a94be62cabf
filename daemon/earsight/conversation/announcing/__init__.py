"""What the daemon says unasked: timers, results, problems and read-backs."""
