"""Customers: finding, adding, joining and importing them."""
