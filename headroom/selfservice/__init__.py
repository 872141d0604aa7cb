"""What a user asks from a terminal: how one job did, and how they do."""
