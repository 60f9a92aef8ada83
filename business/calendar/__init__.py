"""Appointments, and every rule about them."""
