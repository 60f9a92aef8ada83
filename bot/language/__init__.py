"""What a message means, and the fixed texts that answer it."""
