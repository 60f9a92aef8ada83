"""The stored data as a whole: backups, exports, one customer's data, and how long it is kept."""
