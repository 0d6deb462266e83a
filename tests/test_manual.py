import re
from pathlib import Path

from scripts import keys_page

ROOT = Path(__file__).parents[1]


def test_the_page_of_keys_is_the_windows_own_table():
    assert keys_page.PAGE.read_text("utf-8") == keys_page.page(), "run python -m scripts.keys_page"


def test_every_link_leads_to_a_file_and_a_heading():
    broken = []
    for page in (*ROOT.glob("*.md"), *ROOT.glob("docs/*.md")):
        for name, anchor in re.findall(r"\]\((?!https?:)([^)#]*)#?([^)]*)\)", page.read_text("utf-8")):
            target = page.parent / name if name else page
            headings = (
                re.findall(r"^#+ (.*)", target.read_text("utf-8"), re.MULTILINE) if anchor and target.exists() else []
            )
            if not target.exists() or (
                anchor and anchor not in (re.sub(r"[^\w -]", "", own).lower().replace(" ", "-") for own in headings)
            ):
                broken.append(f"{page.name}: {name}#{anchor}")
    assert not broken


def test_the_slurm_recipe_uses_tls():
    (options,) = re.findall(
        r"SLURMCluster\((.*?)^\)", (ROOT / "docs/scaling.md").read_text("utf-8"), re.DOTALL | re.MULTILINE
    )
    assert "security=True" in options
