import pytest

import backscroll_resources as resources
from backscroll.ui import icons, theme


@pytest.fixture(params=["light", "dark"])
def colours(request):
    theme.choose(request.param)
    yield theme.colours()
    theme.choose("light")


def contrast(*pair):
    """As WCAG 2 defines it."""

    def luminance(colour):
        linear = (
            c / 12.92 if c <= 0.04045 else ((c + 0.055) / 1.055) ** 2.4 for c in colour.getRgbF()
        )
        return sum(c * weight for c, weight in zip(linear, (0.2126, 0.7152, 0.0722), strict=False))

    darker, lighter = sorted(map(luminance, pair))
    return (lighter + 0.05) / (darker + 0.05)


def test_text_is_legible_on_every_background(colours):
    for text in ("text", "muted", "accent", "failure", "success", "warning"):
        for ground in ("sidebar", "panel", "page", "raised", "hover", "selected"):
            assert contrast(getattr(colours, text), getattr(colours, ground)) >= 4.5, (text, ground)
    for text in ("text", "muted", "accent"):
        for ground in ("accent_tint", "failure_tint", "warning_tint", "success_tint"):
            assert contrast(getattr(colours, text), getattr(colours, ground)) >= 4.5, (text, ground)
    for ground in ("match", "current_match", "selection"):
        assert contrast(colours.text, getattr(colours, ground)) >= 4.5, ground
    assert contrast(colours.on_accent, colours.accent) >= 4.5


def test_every_icon_is_drawn_in_the_colour_of_the_theme(colours):
    for path in resources.path("icons").glob("*.svg"):
        image = icons.icon(path.stem).pixmap(32).toImage()
        pixels = (image.pixelColor(x, y) for x in range(32) for y in range(32))
        assert {each.name() for each in pixels if each.alpha() == 255} == {colours.muted.name()}
