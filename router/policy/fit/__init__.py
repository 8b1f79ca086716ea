"""Whether a replacement command fits the folder that it would run in.

A rule says that `pnpm install` replaces `npm install`, but it can't say whether pnpm manages this folder.
The modules here read the project's files to find that out. `choice.fit_of` is the way in.
"""
