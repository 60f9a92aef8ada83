"""The stored data as a whole: backups, one customer's data, and how long it is kept."""
