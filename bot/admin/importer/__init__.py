"""Moving in: customers and appointments from a spreadsheet. `run` is the way in."""
