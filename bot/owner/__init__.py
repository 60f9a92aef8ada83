"""What an owner does in the dashboard, apart from how it is shown. Importing it loads no model."""
