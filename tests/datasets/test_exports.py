"""Files as platforms, labelling tools and spreadsheets write them."""

import gzip
import json
from pathlib import Path
from zipfile import ZipFile

import openpyxl
import pandas as pd
import pyarrow as pa
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from skstance import TweetPreprocessor
from skstance.datasets import read_stance
from skstance.datasets._files import formats
from skstance.metrics import f_avg, stance_report

INPUTS = Path(__file__).parents[1] / "inputs"
TEXTS = [
    "Build the tram line now.",
    "The tram line is a waste of money.",
    "The council meets on Monday.",
]
STANCES = ["FAVOR", "AGAINST", "NONE"]


def read(path, **options):
    X, y = read_stance(
        INPUTS / path if isinstance(path, str) else path, default_topic="t", **options
    )
    return X, None if y is None else [None if pd.isna(one) else one for one in y]


def write_json(folder, *records):
    (path := folder / "a.jsonl").write_text("\n".join(map(json.dumps, records)))
    return path


@pytest.mark.parametrize(
    ("name", "options", "texts", "labels"),
    [
        ("counts_named_comments.csv", {}, TEXTS[:2], None),
        ("coders_notes.csv", {"text_column": "sentence"}, TEXTS, STANCES),
        ("row_taken_for_header.csv", {}, ["wow scary", "that is false", "source?"], None),
        ("prodigy_binary.jsonl", {}, TEXTS, ["FAVOR", None, None]),
        ("windows_1252.csv", {"encoding": "cp1252"}, ["It costs £5", "€5 … don’t"], None),
        ("x_api_pages.jsonl", {}, TEXTS, None),
        ("label_studio.json", {}, TEXTS, STANCES),
        ("label_studio.json", {"text_column": "data.text"}, TEXTS, STANCES),
        (
            "headerless.tsv",
            {"text_column": 2, "topic_column": 1, "label_column": 3},
            TEXTS,
            STANCES,
        ),
        ("coders_notes.csv", {"text_column": 0, "label_column": 2}, TEXTS, STANCES),
    ],
)
def test_what_is_clear_is_read(name, options, texts, labels):
    X, y = read(name, **options)
    assert (X["text"].tolist(), y) == (texts, labels)


@pytest.mark.parametrize(
    ("name", "message"),
    [
        ("coders_notes.csv", "text_column="),
        ("question_and_topic.jsonl", "topic_column="),
        ("windows_1252.csv", "line 2 .* encoding="),
        ("one_bad_byte.csv", "line 3 "),
        ("headerless.tsv", "text_column= .* number"),
    ],
)
def test_what_is_ambiguous_is_refused(name, message):
    with pytest.raises(ValueError, match=message):
        read(name)


@pytest.mark.parametrize(
    "rows", ["0,wow,comment\n1,false,deny", "wow,comment\nfalse,deny", "a\npost\nb"]
)
def test_a_data_row_is_no_header(tmp_path, rows):
    (tmp_path / "a.csv").write_text(rows)
    with pytest.raises(ValueError, match="text_column="):
        read(tmp_path / "a.csv")


def test_labels_of_other_tools_are_scored_rightly_or_refused():
    assert stance_report(read("neutral_label.csv")[1], STANCES)["accuracy"].item() == 1
    with pytest.raises(ValueError, match="same names"):
        f_avg(read("fasttext_labels.csv")[1], STANCES)


def test_links_take_no_words_with_them():
    rows = pd.read_csv(INPUTS / "links.csv")
    assert TweetPreprocessor().transform(rows)["text"].equals(rows["expected_after_preprocessing"])


@pytest.mark.parametrize("kind", ["json", "parquet", "table", "csv"])
def test_kept_columns_come_back_as_they_were(tmp_path, kind):
    kept = {"reply_to": [None, 1234567890123456789], "zip": ["007", "010"], "seen": [True, None]}
    table = pa.table({"text": ["a", "b"]} | kept)
    path = {"table": table, "json": write_json(tmp_path, *table.to_pylist())}.get(kind)
    if path is None:
        frame = table.to_pandas(types_mapper=pd.ArrowDtype)
        getattr(frame, f"to_{kind}")(path := tmp_path / f"a.{kind}", index=False)
    if kind == "csv":
        kept = {name: [str(one or "") for one in values] for name, values in kept.items()}
    X, _ = read(path, keep_columns="all")
    assert repr(pa.Table.from_pandas(X.iloc[:, 2:]).to_pydict()) == repr(kept)


def test_a_kept_column_never_replaces_the_chosen_one():
    X, _ = read("question_and_topic.jsonl", topic_column="question", keep_columns="all")
    assert X["topic"].str.startswith("Should").all()
    assert X["topic_original"].tolist() == ["Transport"] * 2


def test_youtube_threads_give_their_replies_too(tmp_path):
    comments = [{"id": "c", "snippet": {"textOriginal": t, "textDisplay": "x"}} for t in TEXTS]
    thread = {"id": "t", "snippet": {"topLevelComment": comments[0]}}
    page = {"pageInfo": {}, "items": [thread | {"replies": {"comments": comments[1:]}}]}
    (path := tmp_path / "a.json").write_text(json.dumps(page, indent=2))
    assert read(path)[0]["text"].tolist() == TEXTS


def test_tweets_are_whole_and_their_authors_own(tmp_path):
    cut = {"id": "1", "text": "Build the…", "note_tweet": {"text": TEXTS[0]}}
    quoting = {"id": "2", "text": TEXTS[1], "quoted_status": {"text": "no"}, "user": {"id": "07"}}
    pages = {"data": [cut, quoting], "includes": {"tweets": [{"text": "no"}]}}, {"meta": {"n": 0}}
    X, _ = read(write_json(tmp_path, *pages), keep_columns=["user.id"])
    assert (X["text"].tolist(), X["user.id"][1]) == (TEXTS[:2], "07")


def test_lists_of_choices_are_labels_unless_they_conflict(tmp_path):
    doccano = [{"text": "a", "label": one, "Comments": []} for one in (["FAVOR"], [])]
    assert read(write_json(tmp_path, *doccano))[1] == ["FAVOR", None]
    prodigy = [{"text": "a", "accept": ["NONE"], "answer": one} for one in ("accept", "reject")]
    assert read(write_json(tmp_path, *prodigy))[1] == ["NONE", None]
    codings = [
        {"result": [{"from_name": "choice", "value": {"choices": [one]}}]} for one in STANCES
    ]
    task = {
        "data": {"text": "a"},
        "annotations": [codings[0], codings[1] | {"was_cancelled": True}],
    }
    assert read(write_json(tmp_path, [task]))[1] == ["FAVOR"]
    with pytest.raises(ValueError, match=r"record 2 has \['AGAINST', 'FAVOR'\]"):
        read(write_json(tmp_path, [task, task | {"annotations": codings[:2]}]))


KEYS = (
    "text data items label answer accept annotations result value choices replies snippet comments"
)
VALUES = st.recursive(
    st.sampled_from([None, True, 1, 2**70, 0.5, "", "a", "accept", "\ud83d"]),
    lambda inner: (
        st.lists(inner, max_size=2) | st.dictionaries(st.sampled_from(KEYS.split()), inner)
    ),
)


@given(st.lists(VALUES, max_size=3))
@settings(max_examples=300)
def test_any_json_is_read_or_refused(tmp_path_factory, values):
    path = write_json(tmp_path_factory.getbasetemp(), {"text": "first"}, *values)
    try:
        assert read(path, keep_columns="all")[0]["text"][0] == "first"
    except ValueError as error:
        assert "line " in str(error) or "record " in str(error) or "_column=" in str(error)  # noqa: PT017


@pytest.fixture
def workbook(tmp_path):
    book = openpyxl.Workbook()
    for row in [
        ["Posts"],
        ["topic", "text", "stance"],
        *zip(["trams", None, "buses"], TEXTS, STANCES, strict=True),
    ]:
        book.active.append(row)
    book.active.merge_cells("A1:C1")
    book.active.merge_cells("A3:A4")
    return (
        book,
        lambda **options: book.save(tmp_path / "a.xlsx") or read(tmp_path / "a.xlsx", **options),
    )


def test_merged_cells_fill_their_range_and_errors_are_named(workbook):
    book, save_and_read = workbook
    book.active["C5"] = "#N/A"
    X, y = save_and_read()
    assert (X["topic"].tolist(), y) == (["trams", "trams", "buses"], ["FAVOR", "AGAINST", None])
    book.active["B4"] = "#NAME?"
    with pytest.raises(ValueError, match=r"row 4 has the error #NAME\? in the column 'text'"):
        save_and_read()


def test_a_far_cell_is_refused_before_its_sheet_is_loaded(workbook):
    book, save_and_read = workbook
    book.create_sheet("Notes")["XFD1048576"] = "x"
    with pytest.raises(
        ValueError, match=r"'Notes' reaches row 1,048,576 and column 16,384 .* sheet="
    ):
        save_and_read()
    assert save_and_read(sheet="Sheet")[1] == STANCES


def test_open_document_is_read_and_its_far_cells_refused(tmp_path):
    def save(gap):
        cell = '<table:table-cell office:value-type="string"><text:p>{}</text:p></table:table-cell>'
        empty = f'<table:table-cell table:number-columns-repeated="{gap}"/>'
        rows = [
            f"<table:table-row>{cell.format('text')}{empty}{cell.format('id')}</table:table-row>",
            f'<table:table-row table:number-rows-repeated="{gap}">{empty}</table:table-row>',
            f"<table:table-row>{cell.format('Yes')}</table:table-row>",
        ]
        spaces = " ".join(
            f'xmlns:{one}="urn:oasis:names:tc:opendocument:xmlns:{one}:1.0"'
            for one in ("office", "table", "text")
        )
        table = f'<table:table table:name="May">{"".join(rows)}</table:table>'
        with ZipFile(tmp_path / "a.ods", "w") as archive:
            archive.writestr("mimetype", "application/vnd.oasis.opendocument.spreadsheet")
            archive.writestr("META-INF/manifest.xml", "<manifest/>")
            archive.writestr("content.xml", f"<office:body {spaces}>{table}</office:body>")
        return tmp_path / "a.ods"

    assert read(save(2))[0]["text"].tolist() == ["Yes"]
    with pytest.raises(ValueError, match="'May' reaches row 4,002 and column 4,002"):
        read(save(4000))


def test_a_folder_of_parquet_files(tmp_path):
    for topic, more in [("buses", {}), ("trams", {"stance": "FAVOR"})]:
        (folder := tmp_path / f"topic={topic}").mkdir()
        pd.DataFrame({"text": [f"More {topic}"]} | more).to_parquet(folder / "part.parquet")
    (tmp_path / "_SUCCESS").touch()
    X, y = read(tmp_path)
    assert (X.to_numpy().tolist(), y) == (
        [["More buses", "buses"], ["More trams", "trams"]],
        [None, "FAVOR"],
    )


@pytest.mark.parametrize(
    ("name", "contents"),
    [
        ("a.jsonl", "".join(f'{{"text": "a", "{n}": 1}}\n' for n in range(6000))),
        ("a.json", '{"a": ' * 30 + "1" + "}" * 30),
        ("a.json", "[" * 100_000),
        ("a.csv", "text" + ",x" * 6000 + "\na"),
        ("a.csv", "text" + ",x" * 4000 + "\na,b" * 60_000),
        ("a.csv.gz", "text\n" + "a" * 5_000_000),
    ],
    ids=lambda value: value[:8],
)
def test_a_file_past_a_limit_is_refused(tmp_path, monkeypatch, name, contents):
    monkeypatch.setattr(formats, "FREE_BYTES", 1000)
    pack = gzip.compress if name.endswith(".gz") else bytes
    (tmp_path / name).write_bytes(pack(contents.encode()))
    with pytest.raises(ValueError, match="limit"):
        read(tmp_path / name)
