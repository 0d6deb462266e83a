from dataclasses import replace

import pytest

from core.errors import TleapError
from core.exchange.tagging import ScoreColumns, complete_columns, guess_columns, table_columns, tag_from_table
from tests.helpers import video_record


@pytest.fixture
def take(project, tmp_path):
    days = {"007.mp4": ("12", "2026-05-30"), "008.mp4": ("12", "2026-05-31"), "b.mp4": ("Bess", "2026-05-31")}
    videos = [
        replace(video_record(name, subject=cow), name=name, tags={"date": day}) for name, (cow, day) in days.items()
    ]
    project.put_videos("Add", videos)

    def take(text, score="", **columns):
        (path := tmp_path / "scores.csv").write_text(text, "utf-8")
        done = tag_from_table(project, path, complete_columns(path, ScoreColumns(score, **columns)))
        return {
            own.name: (own.subject, own.tags["score"]) for own in project.videos() if "score" in own.tags
        }, done.notes

    return take


@pytest.mark.parametrize(
    "text",
    [
        "Video,Cow ID,Locomotion score\n007,A,2.5\nb.mp4,B,1\n",
        "\ufeffHerd visit, May\n\nVIDEO;cow id;locomotion score;\n7;A;2,5;\n;;;\nB;B;1,0;\n",
        "file\tanimal\tscore\tremark\n007.MP4\tA\t2.50\tslow, sore\nb\tB\t1\n",
    ],
)
def test_a_sheet_as_people_save_it_names_each_videos_cow_and_score(take, text):
    assert take(text) == ({"007.mp4": ("A", "2.5"), "b.mp4": ("B", "1")}, [])


def test_without_videos_rows_are_matched_by_cow_and_date(take):
    found, notes = take(
        "Kuh,Tag,Note\n012,31.5.2026,3\nbess,20260531,?\n5,31.5.2026,1\n", "note", cow="kuh", date="tag"
    )
    assert found == {"008.mp4": ("12", "3")}
    assert "5 on 31.5.2026" in notes[0] and "bess ('?')" in notes[1]


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("cow,score\nBess,1\n12,2\n", "line 3: '12' was filmed on several dates"),
        ("cow,score\nBess,1\nBESS,2\n", "two rows that disagree"),
        ("cow,vote\nBess,1\n", "say which column is the score.*cow, vote"),
        ("cow,score\nDot,1\n", "no row gives a video a score.*Dot"),
        ("\n,,\n", "empty"),
    ],
)
def test_a_doubtful_sheet_changes_nothing(take, project, text, cause):
    with pytest.raises(TleapError, match=cause):
        take(text)
    assert not any("score" in video.tags for video in project.videos())


def test_a_column_is_guessed_only_where_one_heading_fits(tmp_path):
    (path := tmp_path / "t.csv").write_text("Scores\nVideo ID;Cow;Score Ann;Score Bob\na;b;1;2\n")
    assert guess_columns(table_columns(path)) == ScoreColumns("", "Cow", "Video ID")
