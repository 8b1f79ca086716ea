"""Help that is not a decision on a call: the briefing, advice on prompts, tool search, plans and distilling.

The hooks load `briefing`, `prompts`, `schema_errors` and `distiller`, so neither those nor the modules
that they import may import a slow library.
"""
