"""The calendar: day and week views, appointments, requests, the waitlist and staff calendars."""
