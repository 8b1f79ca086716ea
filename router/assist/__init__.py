"""Help that comes before or beside a decision: briefing, prompts, tool memory, plans, distilling."""
