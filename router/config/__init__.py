"""The layered config: its schema, its files, and the compiled form that hooks load."""
