"""What the checks share."""


def live(shown, kind):
    return [event for event in shown["events"] if event["kind"] == kind and not event.get("undone")]


def compared(got, want):
    return [
        f"{name}: {got[name]!r:.200} is not {right!r:.200}"
        for name, right in want.items()
        if got[name] != right
    ]
