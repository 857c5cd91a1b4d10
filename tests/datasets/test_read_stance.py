import csv
import gzip
import json
from zipfile import ZipFile

import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from skstance.datasets import fetch_semeval2016, read_stance

ROWS = [
    ("The café’s owner says “yes”, and I’d pay €5", "trams", "FAVOR"),
    ('He said "no"; so do I', "trams", "AGAINST"),
    ("NA", "city parks", "None"),
    ('"Greener" they say,\nand dearer', "city parks", "AGAINST"),
    ("007", "trams", "None"),
]
FRAME = pd.DataFrame(ROWS, columns=["text", "topic", "stance"])
CSV = FRAME.to_csv(index=False, lineterminator="\n")


def rows_of(path, **options):
    X, y = read_stance(path, **options)
    assert list(X.columns) == ["text", "topic"]
    return list(zip(X["text"], X["topic"], *([] if y is None else [y.tolist()]), strict=True))


@pytest.fixture(scope="module")
def read(tmp_path_factory):
    folder = tmp_path_factory.mktemp("files")

    def write_and_read(contents, name="posts.csv", **options):
        (folder / name).write_bytes(contents.encode() if isinstance(contents, str) else contents)
        return rows_of(folder / name, **options)

    return write_and_read


@pytest.mark.parametrize(
    "contents",
    [
        *(FRAME.to_csv(index=False, sep=separator) for separator in ",;\t|"),
        *(CSV.encode(name) for name in ("utf-8-sig", "utf-16", "utf-16-le", "utf-32")),
        CSV.replace("\n", "\r\n"),
        CSV.replace("\n", "\r"),
        CSV.rstrip(),
        FRAME.to_csv(),
        FRAME.to_csv(index=False, quoting=csv.QUOTE_ALL).replace('","', '", "'),
        FRAME[["stance", "topic", "text"]].assign(id=1).to_csv(index=False),
        f"Posts on transport,,\nComment,second draft\n\n{CSV}",
        f"sep=,\n{CSV}\n,,\n  \n",
        CSV.replace("text,topic,stance", "Tweet ,Target 1,LABEL"),
        CSV.replace("text,topic,stance", "full_text,Topics,Stance,notes"),
        CSV.replace("FAVOR\n", "FAVOR\n\n\ufefftext,topic,stance\n"),
        CSV.replace("007,trams,None", "007, TRAMS ,none "),
    ],
    ids=lambda contents: "",
)
def test_every_way_to_save_a_text_file_reads_alike(read, contents):
    assert read(contents) == ROWS


@pytest.mark.parametrize(
    ("name", "save"),
    [
        ("a.XLSX", lambda path: FRAME.to_excel(path, startrow=2, startcol=1, engine="openpyxl")),
        ("a.parquet", FRAME.astype({"topic": "category"}).set_index("text").to_parquet),
        ("a.jsonl", lambda path: FRAME.to_json(path, orient="records", lines=True)),
        ("a.json", lambda path: FRAME.to_json(path, orient="records", indent=2)),
        *((f"a.csv.{suffix}", FRAME.to_csv) for suffix in ("gz", "bz2", "xz", "zip")),
    ],
)
def test_every_format_reads_alike(tmp_path, name, save):
    save(tmp_path / name)
    assert rows_of(tmp_path / name) == ROWS


TEXTS = st.lists(
    st.text('ab ",;\t\n', min_size=1).map(str.strip).filter(lambda text: text != ""), min_size=1
)


@given(TEXTS, st.sampled_from(",;\t"))
def test_standard_csv_is_read_exactly_or_refused(read, texts, separator):
    rows = [(text, "trams", "FAVOR") for text in texts]
    contents = pd.DataFrame(rows, columns=FRAME.columns).to_csv(index=False, sep=separator)
    assert read(contents, quoted=True) == rows
    try:
        assert read(contents) == rows
    except ValueError as error:
        assert "quoted=True" in str(error)  # noqa: PT017


@given(st.lists(st.text('ab ",', min_size=1).map(str.strip).filter(bool), min_size=1))
def test_unquoted_rows_are_never_merged(read, texts):
    contents = "topic\ttext\n" + "".join(f"trams\t{text}\n" for text in ["start", *texts])
    assert read(contents, quoted=False)[1:] == [(text, "trams") for text in texts]
    try:
        assert len(read(contents)) == 1 + len(texts)
    except ValueError as error:
        assert "quoted=False" in str(error)  # noqa: PT017


@pytest.mark.parametrize(
    ("contents", "texts"),
    [
        ('text\tlikes\n"Open\t1\n5" nails\t2\nshut"\t3\n', ['"Open', '5" nails', 'shut"']),
        ('text,likes\n"Best" ever,1\n"yes, a, b\nno",2\n', ['"Best" ever', "yes, a, b\nno"]),
        ('text,likes\n"Never shut,1\nnext,2\n', ['"Never shut', "next"]),
        ('text\nYes, please\n"two\nlines"\n', ["Yes, please", "two\nlines"]),
        ("text\nNone\ntext\n", ["None", "text"]),
        ("text,likes\n,1\na\u2028b\x0bc,2\n", ["", "a\u2028b\x0bc"]),
        (f'text,likes\n"{"so, " * 100_000}x",1\n', ["so, " * 100_000 + "x"]),
    ],
    ids=lambda value: "",
)
def test_texts_as_typists_leave_them(read, contents, texts):
    limit = csv.field_size_limit()
    assert read(contents, default_topic="trams") == [(text, "trams") for text in texts]
    assert csv.field_size_limit() == limit


@pytest.mark.parametrize(
    ("cells", "labels"),
    [
        (["1", "−1", "0.0"], [1, -1, 0]),
        (["TRUE", "false"], [True, False]),
        (["1", "", "NA"], [1, pd.NA, pd.NA]),
    ],
)
def test_labels_keep_their_kind(read, cells, labels):
    contents = "text,topic,label\n" + "".join(f"oh,trams,{cell}\n" for cell in cells)
    assert repr([label for *_, label in read(contents)]) == repr(labels)


@pytest.mark.parametrize("header", ['"text","topic"', "text,topic", "text"])
def test_one_stray_quote_never_swallows_rows(read, header):
    texts = ['"Open', *(f"post {n}" for n in range(800)), 'six"', '"a, b"']
    cells = [f"trams,{text}" if "topic" in header else text for text in texts]
    header = ",".join(header.split(",")[::-1])
    with pytest.raises(ValueError, match=r"lines 2 to 803 .* quoted=False"):
        read("\n".join([header, *cells]), default_topic="trams")


@given(st.text('ab1 ",;\t\n\r\0\ufeff'), st.sampled_from([None, True, False]), st.booleans())
@settings(max_examples=500)
def test_any_text_is_read_or_refused_in_our_own_words(read, body, quoted, has_header):
    options = {} if has_header else {"text_column": 0}
    try:
        rows = read("text,id\n" * has_header + body, default_topic="t", quoted=quoted, **options)
    except ValueError as error:
        assert type(error.__cause__).__module__ in ("builtins", "skstance.datasets._files.table")  # noqa: PT017
        assert "Length" not in str(error)  # noqa: PT017
    else:
        assert sum(text.count("a") for text, _ in rows) <= body.count("a")


def test_an_empty_label_column_gives_no_y(read):
    assert read("text,topic,stance\noh,trams,\n") == [("oh", "trams")]


def test_other_columns_can_be_kept(tmp_path):
    FRAME.assign(week=list("aabbc")).to_csv(tmp_path / "a.csv")
    X, _ = read_stance(tmp_path / "a.csv", keep_columns=["week"])
    assert X["week"].tolist() == list("aabbc")


@pytest.mark.parametrize(
    ("contents", "remedy", "expected"),
    [
        ("text,tweet,topic\na,b,c\n", {"text_column": "tweet"}, [("b", "c")]),
        ("words,topic\na,b\n", {"text_column": "Words"}, [("a", "b")]),
        ("text,Target 1,Target 2\na,b,c\n", {"topic_column": "Target 2"}, [("a", "c")]),
        ("text,topic,stance,label\na,b,c,1\n", {"label_column": "label"}, [("a", "b", 1)]),
        ("text,about\na,b\n", {"topic_column": "about"}, [("a", "b")]),
        ("text,topic\na,b\nc,\n", {"default_topic": "d"}, [("a", "b"), ("c", "d")]),
        ("text,target\na,1\n", {"label_column": "target", "default_topic": "b"}, [("a", "b", 1)]),
        ('text,topic\n"a,b\nc",d\n', {"quoted": False}, [('"a', "b"), ('c"', "d")]),
        ('text,topic\n"a,b\nc",d\n', {"quoted": True}, [("a,b\nc", "d")]),
    ],
)
def test_where_a_file_is_ambiguous_the_named_argument_settles_it(read, contents, remedy, expected):
    with pytest.raises(ValueError, match=f"{next(iter(remedy))}="):
        read(contents)
    assert read(contents, **remedy) == expected


@pytest.mark.parametrize(
    ("name", "contents", "message"),
    [
        ("a.csv", "", "it is empty"),
        ("a.csv", "text,topic\n", "no rows"),
        ("a.csv", CSV.encode("cp1252"), "line 2 .* encoding='cp1252'"),
        ("a.csv", "text,topic\n,trams\n", "'text' is empty"),
        ("a.csv", "oh,trams\npost,trams\nno,trams\n", "no header"),
        ("a.csv", "text,topic,stance\na,b,c\nYes, please,trams,\n", "line 3 has 4 cell"),
        ("a.csv", "topic,text,likes\ntrams,broken\nin two,5\n", "line 2 has 2 cell"),
        ("a.csv", "text,topic,label\na,b,1\na,b,l\n", "'l' in line 3"),
        ("a.csv", bytes(range(256)), "not text"),
        ("a.jsonl", '{"text": "a", "topic": "b"}\n{"text": \n', "line 2 is not valid JSON"),
        ("a.jsonl", json.dumps({"text": "a", "topic": ["b"]}), "line 1 has .* one string"),
        ("a.xlsx", "text,topic\n", "not what its name says"),
        ("a.parquet", "text,topic\n", "Parquet"),
        ("a.csv.gz", gzip.compress(CSV.encode())[:-9], "damaged"),
    ],
    ids=lambda value: "",
)
def test_faults_are_named(read, name, contents, message):
    with pytest.raises(ValueError, match=f"{name}: .*{message}"):
        read(contents, name)


def test_an_encoding_can_be_named(read):
    assert read("text,topic\nДа,b\n".encode("cp866"), encoding="cp866") == [("Да", "b")]
    assert read(CSV.encode("cp1252"), encoding="cp1252") == ROWS
    with pytest.raises(ValueError, match="another encoding="):
        read(CSV, encoding="ascii")


def test_the_sheet_with_posts_is_found_or_asked_for(tmp_path):
    path, notes = tmp_path / "a.xlsx", pd.DataFrame({"Notes": ["Second draft"]})
    with pd.ExcelWriter(path) as workbook:
        notes.to_excel(workbook, sheet_name="About")
        FRAME.to_excel(workbook, sheet_name="May")
    assert rows_of(path) == ROWS
    with pd.ExcelWriter(path, mode="a") as workbook:
        pd.DataFrame([(2027, "trams", 1)], columns=FRAME.columns).to_excel(
            workbook, sheet_name="June"
        )
    with pytest.raises(ValueError, match=r"\['May', 'June'\] with sheet="):
        rows_of(path)
    assert repr(rows_of(path, sheet="June")) == repr([("2027", "trams", 1)])


class TestResearchData:
    @pytest.mark.parametrize(
        ("pattern", "subset"),
        [
            ("tr*-all-annotations.txt", "train"),
            ("testdata-taskA*.txt", "test"),
            ("testdata-taskB*.txt", "trump"),
            ("train.csv", "train"),
        ],
    )
    def test_semeval(self, data_home, pattern, subset):
        paths = (data_home / "semeval2016").glob(pattern)
        rows = [row for path in paths for row in rows_of(path, encoding="latin-1")]
        expected = fetch_semeval2016(subset=subset, data_home=data_home).frame
        assert sorted(row[1:] for row in rows) == sorted(
            zip(expected["topic"], expected["stance"], strict=True)
        )

    def test_standard_files_read_as_pandas_reads_them(self, data_home):
        paths = [*data_home.glob("*/*.csv.gz"), data_home / "semeval2016/test.csv"]
        assert len(paths) == 11
        for path in paths:
            expected = pd.read_csv(path, keep_default_na=False, engine="python")
            X, y = read_stance(path)
            assert X["text"].tolist() == expected.iloc[:, 0].str.strip().tolist()
            assert y.tolist() == expected.iloc[:, 2].tolist()

    @pytest.mark.parametrize(
        ("name", "options", "pandas_options"),
        [
            ("catalonia/02_CIC_ES.zip", {"default_topic": "independencia"}, {"sep": "\t"}),
            ("semeval2016/twitter_data_naacl.zip", {"text_column": "tweet"}, {}),
        ],
    )
    def test_archives(self, data_home, name, options, pandas_options):
        with pytest.raises(ValueError, match="member="):
            read_stance(data_home / name)
        with ZipFile(data_home / name) as archive:
            for member in (one for one in archive.namelist() if one.endswith(".csv")):
                expected = pd.read_csv(archive.open(member), **pandas_options)
                _, y = read_stance(data_home / name, member=member, **options)
                assert y.tolist() == expected.rename(columns=str.lower)["label"].tolist()
