"""Write docs/keys.md from the window's own table of commands: `python -m scripts.keys_page`."""

from pathlib import Path

from tleap_gui.commands import MENUS, MOUSE

PAGE = Path(__file__).resolve().parents[1] / "docs" / "keys.md"
_INTRODUCTION = """# Keys and mouse

`?` shows this list in the window. There you can change any key, or take SLEAP's as a whole. On a Mac, Ctrl is Cmd.
Keys for a point act on the one under the pointer, else on the selected one.

## Without a mouse

Every command is in a menu, which Alt opens with its underlined letter. Tab goes through the buttons and lists, and
puts a ring around the one that has the keys. There the arrows choose, Enter clicks, and Esc gives the keys back to
the video.

To draw a bar, an arena or a zone, or to click in a chart, press F7. The arrows then move a pointer: with Ctrl by one
pixel, and with Shift in long steps. Enter clicks. Space takes hold and lets go, so that you can drag. Esc puts the
pointer away.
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
