"""What every host's installer shares: safe edits of users' files, the launcher and the generated section."""
