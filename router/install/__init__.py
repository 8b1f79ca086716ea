"""What installing needs on every host: safe edits of users' files, the launcher and the generated section."""
