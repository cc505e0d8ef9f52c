import numpy as np
import pytest
from PIL import Image

from eigenvote import Detections, plots
from eigenvote.data.dataset import Sample
from eigenvote.data.examples import Examples, Photo
from eigenvote.evaluation.scoring import score
from eigenvote.explanations import Fit, Support
from eigenvote.plots.canvas import new_figure

BOX = np.array([[30.0, 25, 70, 45]])
PIXELS = np.random.default_rng(0).integers(0, 200, (60, 90), np.uint8)
# Broken math, a leading underscore, a letter that the font lacks and a byte that is not text.
AWKWARD = "_$\\x$ 猫\udcff"
SHOWN = "_$\\x$ 猫\\udcff"


def images(figure):
    return [np.asarray(image.get_array()) for axes in figure.axes for image in axes.images]


def test_a_box_is_drawn_on_the_pixels_that_it_holds():
    drawn = np.asarray(plots.draw_boxes(PIXELS, Detections.none(), truth=BOX))
    rows, columns = np.nonzero(drawn[..., 0] != PIXELS)
    assert [columns.min(), rows.min(), columns.max() + 1, rows.max() + 1] == BOX[0].tolist()


def test_boxes_that_are_tiny_or_off_the_frame_are_drawn_too():
    found = Detections(np.array([[-20, -9, 30, 30], [50.2, 50.2, 50.4, 50.4]]), np.array([2.0, 1]))
    drawn = np.asarray(plots.draw_boxes(PIXELS, found))
    assert drawn[29, 10].tolist() == drawn[50, 50].tolist() == [255, 45, 149]


@pytest.mark.filterwarnings("error")
def test_labels_and_names_stay_text_in_every_plot(tmp_path):
    Image.fromarray(PIXELS).save(tmp_path / "a.png")
    sample = Sample(tmp_path / "a.png", AWKWARD, (90, 60), BOX, [AWKWARD], np.array([False]))
    report = score([sample], [{AWKWARD: Detections(BOX - 25, np.ones(1))}], [AWKWARD], 0.5, 0, False)
    crops = plots.plot_crops([Examples([Photo(AWKWARD, lambda: PIXELS, BOX)], AWKWARD, False)])
    for figure in (plots.plot_curves(report), plots.plot_mistakes(report), crops):
        plots.save(figure, tmp_path / "plot.png")
        assert any(SHOWN in text.get_text() for text in figure.findobj(lambda a: hasattr(a, "get_text")))


def test_the_contact_sheet_shows_the_box_and_tints_what_the_mask_leaves_out():
    pixels, mask = np.zeros((60, 90), np.uint8), np.zeros((60, 90), bool)
    pixels[22:48, 27:73], mask[:, :50] = 200, True
    (crop,) = images(
        plots.plot_crops([Examples([Photo("a", lambda: pixels, BOX, mask=lambda i: mask)], "a", False)])
    )
    assert crop.shape[1] == pytest.approx(2 * crop.shape[0], abs=1)
    assert (crop[:, :40] == 200).all() and (crop[:, 50:, 0] != 200).all()


def test_a_fit_shows_window_reconstruction_and_confidence_in_that_order(tmp_path):
    fit = Fit(PIXELS.astype(float), PIXELS + 100.0, PIXELS / 200, PIXELS > 100)
    plots.save(figure := plots.plot_fit(fit), tmp_path / "fit.png")
    window, reconstruction, confidence, _, tint = images(figure)
    assert np.array_equal(window, PIXELS) and np.array_equal(confidence, fit.confidence)
    assert np.array_equal(reconstruction, fit.reconstruction.clip(0, 255))
    assert np.array_equal(tint[..., 3] > 0, fit.occlusion)


@pytest.mark.parametrize("count", [0, 2])
def test_the_vote_image_holds_each_patchs_weight_over_its_area(tmp_path, count):
    support = Support(
        BOX[0], np.array([[30.0, 25, 40, 30], [35, 25, 45, 35]])[:count], np.array([3.0, 1])[:count]
    )
    plots.save(figure := plots.plot_support(PIXELS, support), tmp_path / "votes.png")
    votes = images(figure)[2]
    assert (votes.sum(), votes.max()) == ((3 * 50 + 100, 4) if count else (0, 0))


def test_a_picture_that_fails_half_way_leaves_the_earlier_file(tmp_path):
    (tmp_path / "plot.svg").write_text("earlier")
    figure = new_figure(1, 1, "none")
    figure.text(0, 0, "$\\broken$")
    with pytest.raises(ValueError, match="broken"):
        plots.save(figure, tmp_path / "plot.svg")
    assert [path.read_text() for path in tmp_path.iterdir()] == ["earlier"]
