"""The name under which the scripts that release 0.1 installed import the transport."""
