"""What `profile` and `races` share: running a user's command with a library loaded into it."""
