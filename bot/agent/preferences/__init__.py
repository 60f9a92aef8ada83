"""Learning a customer's preferences, and letting them see and delete what is remembered."""
