"""Importing customers and appointments from a spreadsheet. Start at `run`.

`reader` turns the file into lines, `planner` matches them to stored customers (`people`), appointments
(`visits`) and free staff (`placement`), and `writer` carries out the plans.
"""
