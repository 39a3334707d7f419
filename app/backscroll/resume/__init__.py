"""Gets the user back into a thread: in a terminal, in the engine, or with its own agent.

1. `ways.ways_for` and `ways.remembered_way` say how; `ways.continuations` finds earlier ones.
2. `checks.check` says what stands in the way, and offers remedies, which change the options.
3. `handoff.open_in_terminal` or `conversations.open_conversation` resumes.

A function that may wait for a disk, a process or a host says that it blocks.
"""
