"""Timers, alarms and reminders, and the recurrence that they share with task schedules."""
