"""Claude Code's permission modes."""

from backscroll.live.choices import Choice

# It lists its models, but not these. `bypassPermissions` can be chosen only as it starts.
MODES = (
    Choice("default", "Ask first", "Asks before it edits a file or runs a command"),
    Choice("acceptEdits", "Accept edits", "Edits files without asking"),
    Choice("plan", "Plan", "Changes nothing until you accept its plan"),
    Choice("auto", "Auto", "A model decides what needs your approval"),
    Choice("dontAsk", "Never ask", "Declines whatever your rules do not allow"),
)
