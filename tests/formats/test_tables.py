import csv

import pytest

from core.errors import TleapError
from core.formats.tables import write_table
from core.formats.video_table import read_video_table


@pytest.mark.parametrize(
    "text",
    [
        "video,subject,pen\na.mp4,007,é\n",
        "\ufeffHerd list\r\n\r\n Video ;SUBJECT;Pen;\r\n;;;\r\na.mp4; 007 ;é;\r\n",
        'subject\tpen\tvideo\n"007"\té\ta.mp4',
    ],
)
def test_a_video_table_reads_the_same_however_it_was_saved(tmp_path, text):
    (tmp_path / "v.csv").write_bytes(text.encode())
    assert read_video_table(tmp_path / "v.csv") == {"a.mp4": {"subject": "007", "pen": "é"}}


@pytest.mark.parametrize(
    ("data", "cause"),
    [
        ("video,subject\na,é".encode("cp1252"), "UTF-8"),
        (b"clip,cow\na,1", "column 'video'"),
        (b"video,subject\na,1\na,2", "disagree"),
    ],
)
def test_a_video_table_that_cannot_be_trusted_names_the_cause(tmp_path, data, cause):
    (tmp_path / "v.csv").write_bytes(data)
    with pytest.raises(TleapError, match=cause):
        read_video_table(tmp_path / "v.csv")


def test_names_stay_text_in_a_spreadsheet(tmp_path):
    write_table(tmp_path / "p.csv", ["video", "=tag", "x"], [["=1+1.mp4", 'a,"b"', -1.5]])
    rows = list(csv.reader((tmp_path / "p.csv").read_text().splitlines()))
    assert rows == [["video", "'=tag", "x"], ["'=1+1.mp4", 'a,"b"', "-1.5"]]
    assert read_video_table(tmp_path / "p.csv") == {"=1+1.mp4": {"=tag": 'a,"b"', "x": "-1.5"}}
