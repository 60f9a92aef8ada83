"""`frontdesk replay`: scripted conversations and an owner's tests. Also the terminal chat's customer."""
