"""Messages about appointments (reminders, changes and offers), and staff's actions on the calendar."""
