"""The owner's calendars: reading, adding an event, and announcing alarms."""
