"""What the hosts' packages share. Nothing here knows which host it serves."""
