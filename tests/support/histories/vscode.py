"""Made-up VS Code chats."""

import json

START = 1_780_000_000_000
SECRET = "planted-value-that-must-stay-put"
DONE = {"result": {}, "modelState": {"value": 1, "completedAt": START + 9000}}


def uri(path):
    return {"scheme": "file", "path": path}


def request(words, *items, **fields):
    message = {"text": words}
    return {"message": message, "timestamp": START, "response": list(items), **fields}


def said(words):
    return {"value": words}


def shown(tool, **fields):
    return {"kind": "toolInvocationSerialized", "toolId": tool, "isConfirmed": True, **fields}


def command(line, exit_code=None, **fields):
    data = {"commandLine": {"original": line}, "terminalCommandState": {"exitCode": exit_code}}
    return shown("run_in_terminal", toolSpecificData=data, **fields)


def edited(path, text):
    group = {"kind": "textEditGroup", "uri": uri(path), "edits": [[{"text": text}], []]}
    return said("\n```\n"), {"kind": "codeblockUri"}, group, said("\n```\n")


def rounds(*calls):
    """Each is a name, its arguments and its result."""
    asked = [
        {"id": f"m{n}", "name": name, "arguments": json.dumps(arguments)}
        for n, (name, arguments, _) in enumerate(calls)
    ]
    results = {
        f"m{n}": {"content": [{"value": {"node": {"children": [{"text": call[2]}]}}}]}
        for n, call in enumerate(calls)
    }
    return {"metadata": {"toolCallRounds": [{"toolCalls": asked}], "toolCallResults": results}}


def session(*requests):
    remote = f"https://dev:{SECRET}@example.org/dev/loom.git"
    return {
        "creationDate": START,
        "requests": list(requests),
        "inputState": {"inputText": SECRET},
        "pendingRequests": [{"request": request(SECRET)}],
        "repoData": {"localBranch": "main", "remoteUrl": remote},
    }


def add_chat(root, name, *records, workspace="file:///work/loom", storage="w1"):
    folder = root / "workspaceStorage" / storage
    (folder / "chatSessions").mkdir(parents=True, exist_ok=True)
    key = "workspace" if workspace.endswith(".code-workspace") else "folder"
    (folder / "workspace.json").write_text(json.dumps({key: workspace}))
    path = folder / "chatSessions" / name
    path.write_text("".join(json.dumps(record) + "\n" for record in records))
    return path


def write(home):
    root = home / ".config/Code/User"
    first = request("Why does the weft snag?", command("git switch -c weft", 0), **DONE)
    add_chat(
        root,
        "weft.jsonl",
        {"kind": 0, "v": session(first)},
        {"kind": 1, "k": ["inputState", "inputText"], "v": f"{SECRET} again"},
        {"kind": 2, "k": ["requests"], "v": [request("And now?", said("The shut"))]},
        {"kind": 2, "k": ["requests", 1, "response"], "i": 0, "v": [said("The shuttle is bent.")]},
        {"kind": 1, "k": ["requests", 1, "result"], "v": {"usage": {"promptTokens": 70}}},
    )
    add_chat(root, "warp.json", session(request("Count the warp", said("Forty."), **DONE)))
    return root
