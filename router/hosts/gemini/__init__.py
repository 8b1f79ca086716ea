"""Gemini CLI's settings, its view for the engine, and its setup for the commands."""
