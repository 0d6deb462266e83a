from dataclasses import replace
from datetime import date

from core.analysis.lameness.page import write_page
from core.analysis.lameness.results import ScreenedPass, Screening, Sign
from core.analysis.lameness.screening import cows_of
from tests.helpers import imported, write_numbered


def test_the_page_has_trends_and_failed_passes_and_links_only_to_videos_near_it(project, tmp_path):
    imported(project, write_numbered(tmp_path / "day" / "a #1.mp4", 12))
    (video,) = project.videos()
    sign = Sign("Arched back", "bend of the back", 12.0, "°", (1.0, 6.0), range(0, 10))
    blank = ScreenedPass(video, video.name, "", 0, 0, "<i>Bess", range(12))
    passes = [
        replace(blank, date=date(2026, 5, 1), unusualness=0.4),
        replace(blank, date=date(2026, 5, 2), problem="<script> hides her legs."),
        replace(blank, date=date(2026, 5, 3), unusualness=1.9, reasons=[sign]),
    ]
    near, far = tmp_path / "lists" / "near.html", tmp_path / "a" / "b" / "far.html"
    for path in (near, far):
        path.parent.mkdir(parents=True)
        write_page(project, Screening(passes, cows_of(passes), None), path)
    ranked, failed = near.read_text("utf-8").split("<h2>Not measured")
    assert "2026-05-01: 0.4" in ranked and "2026-05-03: 1.9" in ranked and "how unusual" in ranked
    assert f'href="../day/a%20%231.mp4#t=0.00,{10 / video.info.fps:.2f}"' in ranked
    assert "2026-05-02" in failed and "&lt;script&gt; hides" in failed and "<i>" not in ranked + failed
    assert "href" not in far.read_text("utf-8")
