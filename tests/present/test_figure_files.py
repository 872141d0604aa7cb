"""The files of a figure against those of a plain `savefig`."""

import io

import matplotlib.style
from fontTools.subset import Options

from headroom.present.figures.figure import STYLE, Drawing, finished, panels, write_images


def drawn():
    def draw():
        figure, axes = panels("Efficiency of AVX code", 1, height=2)
        axes.plot([0, 1], [0, 12345])
        axes.set_ylabel("GPU-hours")
        return Drawing(figure)

    return finished(draw, synthetic=True)


def test_the_files_show_what_savefig_draws_and_leave_no_setting_behind(tmp_path):
    settings, dropped = matplotlib.rcParams.copy(), Options().drop_tables
    write_images(drawn(), tmp_path / "f.png", tmp_path / "f.pdf")
    assert (matplotlib.rcParams.copy(), Options().drop_tables) == (settings, dropped)

    figure, png, pdf = drawn().figure, io.BytesIO(), io.BytesIO()
    with matplotlib.style.context(["default", STYLE]):
        figure.savefig(png, metadata={"Software": None})
        figure.set_layout_engine("none")
        figure.savefig(pdf, format="pdf", metadata={"CreationDate": None})
    assert (tmp_path / "f.png").read_bytes() == png.getvalue()
    own, plain = (tmp_path / "f.pdf").read_bytes(), pdf.getvalue()
    # The page comes before the fonts, which are still TrueType.
    assert own.partition(b"endstream")[0] == plain.partition(b"endstream")[0]
    assert b"/FontFile2" in own and len(own) < len(plain)
