"""Write docs/keys.md from the window's own table of commands: `python -m scripts.keys_page`."""

from pathlib import Path

from tleap_gui.commands import MENUS, MOUSE

PAGE = Path(__file__).resolve().parents[1] / "docs" / "keys.md"
_INTRODUCTION = """# Keys and mouse

F1 shows this list in the window. There you can change any key, or take SLEAP's as a whole. On a Mac, Ctrl is Cmd.
Keys for a point act on the one under the pointer, else on the selected one.
"""


def page() -> str:
    sections = {"Mouse": dict(MOUSE)} | {
        title.replace("&", ""): {
            own.text: " or ".join(f"`` {key} ``" if key == "`" else f"`{key}`" for key in own.keys)
            for own in menu
            if own and own.keys
        }
        for title, menu in MENUS.items()
    }
    tables = (
        f"\n## {title}\n\n| To | Use |\n|---|---|\n" + "".join(f"| {text} | {how} |\n" for text, how in rows.items())
        for title, rows in sections.items()
    )
    return _INTRODUCTION + "".join(tables)


if __name__ == "__main__":
    PAGE.write_text(page(), "utf-8")
