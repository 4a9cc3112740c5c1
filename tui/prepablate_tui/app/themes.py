"""The two palettes. Colour never carries a meaning that a glyph or a word does not."""

from textual.theme import Theme


def _variables(*, muted: str, faint: str, cursor: str, accent: str, ground: str) -> dict[str, str]:
    return {
        "text-muted": muted,
        "border": accent,
        "border-blurred": faint,
        "block-cursor-background": cursor,
        "block-cursor-blurred-background": f"{cursor} 45%",
        "input-selection-background": f"{accent} 35%",
        "scrollbar": faint,
        "scrollbar-hover": muted,
        "scrollbar-active": accent,
        "scrollbar-background": ground,
        "scrollbar-background-hover": ground,
        "scrollbar-background-active": ground,
        "scrollbar-corner-color": ground,
    }


DARK = Theme(
    "prepablate-dark",
    primary="#6cb6ff",
    secondary="#c9a2ff",
    accent="#f2b35e",
    success="#6fd08c",
    warning="#f2b35e",
    error="#ff8182",
    foreground="#d8dee9",
    background="#12161d",
    surface="#1b212b",
    panel="#222a36",
    variables=_variables(
        muted="#8b96a8", faint="#384252", cursor="#27405f", accent="#6cb6ff", ground="#12161d"
    ),
)

LIGHT = Theme(
    "prepablate-light",
    dark=False,
    primary="#0b62c4",
    secondary="#7a3fc9",
    accent="#a85a00",
    success="#17753a",
    warning="#a85a00",
    error="#c4262e",
    foreground="#20262e",
    background="#fcfcfa",
    surface="#eef0f2",
    panel="#e2e6eb",
    variables=_variables(
        muted="#616b79", faint="#c3cad4", cursor="#cfe3fb", accent="#0b62c4", ground="#fcfcfa"
    ),
)
