"""Setting up a business, importing into it, and backing up, exporting or erasing its data."""
