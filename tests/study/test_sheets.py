from zipfile import ZipFile

import numpy as np
import openpyxl
import pandas as pd
import pytest

from skstance.metrics import estimate_shares
from skstance.study import DisagreementError, coder_agreement, draw_sample, read_sheets, write_sheet
from skstance.study._agreement import measure_alpha


@pytest.fixture
def sheet(scored, tmp_path):
    write_sheet(draw_sample(scored, 40), tmp_path / "blank.xlsx")
    return tmp_path / "blank.xlsx"


def read(path):
    return pd.read_excel(path, engine="openpyxl", keep_default_na=False)


def test_a_sheet_is_blind_and_has_a_drop_down_and_the_codebook(scored, tmp_path):
    write_sheet(
        scored[:5],
        path := tmp_path / "a.xlsx",
        codebook={"FAVOR": "Wants more."},
        columns=["party"],
    )
    book = openpyxl.load_workbook(path)
    header, *rows = book["Posts"].values
    assert header == ("id", "topic", "post", "label", "note", "party")
    assert not {"FAVOR", "AGAINST", "NONE"} & {cell for row in rows for cell in row}
    (choices,) = book["Posts"].data_validations.dataValidation
    assert (str(choices.sqref), choices.formula1) == ("D2:D6", "Codebook!$A$2:$A$4")
    assert list(book["Codebook"].values)[2] == ("FAVOR", "Wants more.")
    with pytest.raises(ValueError, match="not the model's answers"):
        write_sheet(scored[:5], tmp_path / "b.xlsx", columns=["stance"])


def test_posts_and_ids_stay_text(tmp_path):
    texts = ["=1+1", "#N/A", "007", "@ann hi", "a\x07b", "so " * 20_000]
    posts = pd.DataFrame({"text": texts, "topic": "=A1", "tweet_id": 2**62 + 1})
    write_sheet(posts, path := tmp_path / "a.xlsx", columns=["tweet_id"])
    assert b"<f>" not in ZipFile(path).read("xl/worksheets/sheet1.xml")
    book = openpyxl.load_workbook(path)
    assert [row[2] for row in book["Posts"].values][1:6] == [*texts[:4], "a\ufffdb"]
    assert book["Posts"]["F2"].value == str(2**62 + 1)
    for row in range(2, 8):
        book["Posts"].cell(row, 4, "FAVOR")
    book.save(path)
    assert read_sheets(path, posts).tolist() == ["FAVOR"] * 6


def test_only_an_untouched_sheet_is_replaced(scored, sheet, code):
    write_sheet(scored[:3], sheet)
    assert len(read(sheet)) == 3
    scored.to_excel(other := sheet.with_name("other.xlsx"))
    for path in (code(sheet, "ann.xlsx", {0: None, 1: None}), other):
        before = path.read_bytes()
        with pytest.raises(FileExistsError):
            write_sheet(scored[:3], path)
        assert path.read_bytes() == before


@pytest.mark.parametrize(
    ("name", "save"),
    [
        (
            "a.xlsx",
            lambda table, path: (
                table.sort_values("post").rename(columns=str.upper).to_excel(path, startrow=2)
            ),
        ),
        (
            "a.csv",
            lambda table, path: table.iloc[::-1, ::-1].to_csv(path, sep=";", encoding="utf-16"),
        ),
        (
            "a.csv",
            lambda table, path: table.assign(
                label=table["label"].str.lower().replace("none", "Neutral ")
            ).to_csv(path),
        ),
    ],
)
def test_labels_come_back_by_id_however_they_were_saved(scored, sheet, code, name, save):
    save(read(code(sheet, "ann.xlsx")), path := sheet.with_name(name))
    shuffled = scored.sample(frac=1, random_state=0)
    y = read_sheets(path, shuffled)
    assert y.index.equals(shuffled.index)
    assert y.dropna().to_dict() == draw_sample(scored, 40)["true"].to_dict()


@pytest.mark.parametrize(
    ("spoil", "message"),
    [
        (lambda table: table.assign(label=""), "no label yet"),
        (lambda table: table.assign(id=table["id"].sort_values().to_numpy()), "sorted alone"),
        (lambda table: table.assign(id="p" + "0" * 16), "no post in scored"),
        (
            lambda table: table.assign(label=["FAVR", *table["label"][1:]]),
            "'FAVR', which is not one",
        ),
        (lambda table: pd.concat([table, table.assign(label="NONE")]), "twice, with different"),
    ],
)
def test_a_spoilt_sheet_is_named(scored, sheet, code, spoil, message):
    spoil(read(code(sheet, "ann.xlsx"))).to_csv(path := sheet.with_name("ann.csv"))
    with pytest.raises(ValueError, match=f"ann.csv.*{message}"):
        read_sheets(path, scored)


def test_coders_may_divide_the_work_and_gaps_are_counted(scored, sheet, code):
    ann, bo = (code(sheet, f"{n}.xlsx", dict.fromkeys(range(n, 40, 2))) for n in (0, 1))
    assert read_sheets([ann, bo], scored).count() == 40
    with pytest.warns(UserWarning, match=r"20 post\(s\) have no label"):
        read_sheets(ann, scored)


def test_disagreements_are_listed_and_settled_only_as_asked(scored, sheet, code):
    labels = {"ann": ("FAVOR", "FAVOR"), "bo": ("NONE", "AGAINST"), "cy": ("NONE", "NONE")}
    paths = [code(sheet, f"{name}.xlsx", dict(enumerate(two))) for name, two in labels.items()]
    first, second = draw_sample(scored, 40).index[:2]
    with pytest.raises(DisagreementError, match=r"differ on 2 of 40 .*\n.*ann +bo +cy"):
        read_sheets(paths, scored)
    assert read_sheets(paths, scored, settle="first")[[first, second]].tolist() == ["FAVOR"] * 2
    with pytest.raises(DisagreementError, match="differ on 1 of 40") as caught:
        read_sheets(paths, scored, settle="majority")
    assert caught.value.rows["label_bo"].to_dict() == {second: "AGAINST"}
    write_sheet(scored.loc[[first, second]], sheet)
    y = read_sheets(paths, scored, settle=code(sheet, "final.xlsx", {0: "AGAINST", 1: "NONE"}))
    assert (y[first], y[second], y.count()) == ("AGAINST", "NONE", 40)


def test_weights_travel_through_the_sheet_and_grow_with_the_sample(scored, sheet, code):
    paths = []
    for n, seed in [(60, 0), (90, 0), (30, 1)]:
        write_sheet(sample := draw_sample(scored, n, by="party", random_state=seed), sheet)
        paths.append(code(sheet, f"{n}.xlsx"))
        if seed:
            with pytest.raises(ValueError, match="different samples"):
                read_sheets(paths, scored)
            continue
        y, weights = read_sheets(paths, scored), sample["sampling_weight"].reindex(scored.index)
        expected = estimate_shares(scored["stance"], y=y.tolist(), sample_weight=weights)["low"]
        np.testing.assert_allclose(
            estimate_shares(scored["stance"], y=y)["low"], expected, atol=1e-5
        )
        np.testing.assert_allclose(
            estimate_shares(scored["stance"], scored, y.tolist())["low"], expected, atol=1e-5
        )


def test_alpha_is_that_of_krippendorffs_own_example():
    # "Computing Krippendorff's Alpha-Reliability" (2011), four coders with gaps.
    units = ["111", "2232", "3333", "3333", "2222", "1234", "4444", "1121", "2222", "555", "11"]
    counts = np.array([[unit.count(value) for value in "12345"] for unit in units])
    assert measure_alpha(counts, np.ones(len(units), int))[0] == pytest.approx(0.743, abs=0.001)


def test_the_models_agreement_stands_beside_the_coders(scored, sheet, code):
    sample = draw_sample(scored, 40)
    changed = {
        at: "NONE" if one != "NONE" else "FAVOR" for at, one in enumerate(sample["true"][:8])
    }
    table = coder_agreement([code(sheet, "ann.xlsx"), code(sheet, "bo.xlsx", changed)], scored)
    assert table.index.tolist() == ["coders", "model and ann", "model and bo"]
    assert table["agree"][:2].tolist() == pytest.approx(
        [0.8, (sample["stance"] == sample["true"]).mean()]
    )
    assert (
        0.4
        < table.loc["coders", "low"]
        < table.loc["coders", "alpha"]
        < table.loc["coders", "high"]
        < 0.9
    )
