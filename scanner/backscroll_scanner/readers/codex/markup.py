"""Turns what a reply holds for Codex's own programs into plain Markdown."""

import re

_SIGNS = ("::", ":codex-", "\ue200", "【", "<oai-mem-citation>", "proposed_plan>")
_ATTRIBUTES = r'(?:[^"{}\n]++|"(?:[^"\\]++|\\.)*+")*+'
_CITATION = r" ?\ue200[^\ue200\ue201]*+\ue201"
# Code matches too, so that markup which it only quotes stays as it is.
_MARKUP = re.compile(
    r"(?=[\t`<:【\ue200]| [ \t`:【\ue200])(?:"  # only spares the rest at most characters
    r"(?P<code>^[ \t]*```(?s:.*?)(?:^[ \t]*```|\Z)|`[^`\n]++`)"
    rf"|{_CITATION}"
    r"| ?【(?:F:(?P<file>[^†】\n]++)†L(?P<line>\d+)|[^†【】\n]*+†)[^【】\n]*+】"
    r"|<oai-mem-citation>(?s:.*?)(?:</oai-mem-citation>|\Z)"
    r"|^</?proposed_plan>\n?"
    r"|^:::[a-z]+\{.*\}\n(?P<contained>(?s:.*?))(?:\n:::$|\Z)"
    r"|(?:(?P<block>^[ \t]*+::)(?=[a-z])|(?<![\w:])::(?=[a-z]+-)|(?<!:):(?=codex-))"
    r"(?P<name>[a-z-]++)(?:\[(?P<label>[^\[\]\n]*+)\])?"
    # On a line of its own, a directive is taken whole even if the model left a quote unescaped.
    rf"\{{(?P<attributes>{_ATTRIBUTES}|(?(block).*))\}}(?P<end>[ \t]*\n)?)",
    re.MULTILINE,
)
_ATTRIBUTE = re.compile(
    r'\b(\w++)=(?:"((?:[^\\]|\\.)*?)(?:"(?=\s+\w+=|\s*$)|\\?$)|(\S+))', re.DOTALL
)
_ESCAPE = re.compile(r'\\(["\\])')


def plain_reply(reply: str) -> tuple[str, list[str]]:
    """Give the reply as people should read it, and the pull requests that it says it opened."""
    if not any(sign in reply for sign in _SIGNS):
        return reply, []
    pull_requests = []

    def plain(markup: re.Match[str]) -> str:
        if not (name := markup["name"]):
            return _plain_span(markup)
        attributes = {
            key: bare or _ESCAPE.sub(r"\1", quoted)
            for key, quoted, bare in _ATTRIBUTE.findall(markup["attributes"])
        }
        if name == "git-create-pr":
            pull_requests.append(attributes.get("url", ""))
        text = markup["label"] or _plain_directive(name, attributes)
        return text + (markup["end"] or "") if text else ""

    return _MARKUP.sub(plain, reply).rstrip(), pull_requests


def without_citations(text: str) -> str:
    return re.sub(_CITATION, "", text)


def finding(title: str, body: str, file: str, start: object, end: object) -> str:
    """Write a remark on some lines of code."""
    lines = f":{start}-{end}" if start and end and end != start else f":{start}" if start else ""
    heading = " · ".join(filter(None, (title and f"**{title}**", file and f"`{file}{lines}`")))
    return "\n\n".join(filter(None, (heading, body)))


def _plain_span(markup: re.Match[str]) -> str:
    if markup["file"]:
        return f" (`{markup['file']}:{markup['line']}`)"
    return markup["code"] or markup["contained"] or ""


def _plain_directive(name: str, attributes: dict[str, str]) -> str:
    """Most directives only tell the program to do or show something, and say nothing."""
    get = attributes.get
    if name == "codex-file-citation":
        return finding("", "", get("path", ""), get("line_range_start"), get("line_range_end"))
    body = get("body") or get("summary", "")
    return finding(get("title", ""), body, get("file", ""), get("start"), get("end"))
