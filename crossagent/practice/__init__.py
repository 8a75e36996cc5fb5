"""A rule-based stand-in for a peer, so that the whole loop can be tried with no agent and no account.

It is a terminal program that gets its requests as any agent does. It uses only the standard library.
"""
