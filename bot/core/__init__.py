"""What every process needs: configuration, the database, the job queue and leases. It knows no chats."""
