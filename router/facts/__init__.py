"""The facts that the policy asks for: the agent's tools, the host's protections, the disk and our memory."""
