import struct
import warnings
import zlib

import numpy as np
import pytest
from PIL import Image, ImageOps

from eigenvote import InputError, read_image
from eigenvote.data.decoding import read_header
from eigenvote.data.levels import levels_of
from eigenvote.images import as_pixels, list_images


def png(width, height, depth, colour_type, rows):
    def chunk(kind, data):
        return struct.pack(">I", len(data)) + kind + data + struct.pack(">I", zlib.crc32(kind + data))

    header = struct.pack(">IIBBBBB", width, height, depth, colour_type, 0, 0, 0)
    body = zlib.compress(b"".join(b"\0" + row for row in rows), 1)
    return b"\x89PNG\r\n\x1a\n" + chunk(b"IHDR", header) + chunk(b"IDAT", body) + chunk(b"IEND", b"")


@pytest.mark.parametrize("name", ["a.PNG", "фото 写真.tif", "a.BMP", "a.ppm", "a.webp"])
def test_lossless_files_give_their_pixels(tmp_path, photo, name):
    Image.fromarray(photo).save(tmp_path / name, lossless=True)
    np.testing.assert_array_equal(read_image(tmp_path / name), photo)


@pytest.mark.parametrize(
    ("mode", "suffix", "shown"),
    [
        ("L", "pgm", "L"),
        ("1", "png", "L"),
        ("LA", "png", "L"),
        ("P", "gif", "RGB"),
        ("RGBA", "png", "RGB"),
        ("CMYK", "tif", "RGB"),
    ],
)
def test_every_mode_becomes_grey_or_rgb(tmp_path, photo, mode, suffix, shown):
    picture = Image.fromarray(photo).convert(mode)
    picture.save(tmp_path / f"a.{suffix}")
    for image in (tmp_path / f"a.{suffix}", picture):
        np.testing.assert_array_equal(as_pixels(image), picture.convert(shown))


def test_a_cmyk_jpeg_keeps_its_colour(tmp_path):
    Image.new("RGB", (16, 16), (200, 30, 90)).convert("CMYK").save(tmp_path / "a.JPG")
    np.testing.assert_allclose(read_image(tmp_path / "a.JPG")[8, 8].astype(int), (200, 30, 90), atol=3)


@pytest.mark.parametrize("suffix", ["png", "tif", "pgm"])
@pytest.mark.parametrize("factor", [4, 16, 64, 256, 257])
def test_16_bit_files_keep_their_range_and_give_the_8_bit_pixels(write, photo, suffix, factor):
    deep = photo[..., 0].astype(np.uint16) * factor
    path = write({f"a.{suffix}": deep}) / f"a.{suffix}"
    np.testing.assert_array_equal(read_image(path), deep, strict=True)
    np.testing.assert_array_equal(as_pixels(path), photo[..., 0], strict=True)


def test_12_bit_colour_in_a_16_bit_file_keeps_its_low_bits(write, photo):
    deep = photo.astype(np.uint16) * 16 + 5
    path = write({"a.png": png(40, 30, 16, 2, [row.astype(">u2").tobytes() for row in deep])}) / "a.png"
    np.testing.assert_array_equal(read_image(path), deep)
    np.testing.assert_array_equal(as_pixels(path), photo)


def test_a_narrow_range_is_stretched_despite_dead_and_hot_pixels(photo):
    frame = 7000 + 2 * photo[..., 0].astype(np.uint16)
    frame[0, 0], frame[0, 5] = 0, 65535
    pixels = as_pixels(frame)[1:]
    assert np.ptp(pixels) > 220
    assert np.corrcoef(pixels.ravel(), frame[1:].ravel())[0, 1] > 0.999


def test_a_blank_16_bit_frame_does_not_become_loud_noise(photo):
    assert np.ptp(as_pixels(30000 + (photo % 3).astype(np.uint16))) == 2


def test_the_levels_of_the_crops_keep_their_gain_when_a_sensor_drifts(photo):
    frame = 7000 + 2 * photo[..., 0].astype(np.uint16)
    levels = levels_of([frame])
    assert abs(as_pixels(frame + 3000, levels).std() - as_pixels(frame, levels).std()) < 1


@pytest.mark.parametrize("suffix", ["jpg", "png", "tif", "webp"])
@pytest.mark.parametrize("orientation", range(1, 9))
def test_exif_orientation_is_applied_once(tmp_path, photo, suffix, orientation):
    exif, path = Image.Exif(), tmp_path / f"a.{suffix}"
    exif[0x0112] = orientation
    Image.fromarray(photo).save(path, exif=exif)
    with Image.open(path) as first, Image.open(path) as second:
        expected = np.asarray(ImageOps.exif_transpose(first))
        np.testing.assert_array_equal(as_pixels(second), expected)
    np.testing.assert_array_equal(read_image(path), expected)
    assert read_header(path)[0] == expected.shape[1::-1] == ((30, 40) if orientation > 4 else (40, 30))


@pytest.mark.parametrize("darkening", [1, 20])
def test_every_kind_of_array_gives_the_same_pixels(photo, darkening):
    pixels = photo // darkening
    wide = pixels.astype(np.uint16) * 257
    floats = [(pixels / 255).astype(kind) for kind in (np.float16, np.float32, np.float64)]
    layouts = [np.asfortranarray(pixels), pixels.repeat(2, 1)[:, ::2], np.dstack([pixels, pixels[..., 0]])]
    for array in (wide, wide.astype(">u2"), pixels.astype(int), *floats, *layouts):
        np.testing.assert_array_equal(as_pixels(array), pixels, strict=True)
        assert as_pixels(array).flags.c_contiguous


def test_plain_bytes_pass_through_untouched(photo):
    assert as_pixels(photo) is photo


@pytest.mark.parametrize(
    ("image", "cause"),
    [
        (np.zeros((3, 30, 40), np.uint8), "channels last"),
        (np.zeros((0, 40), np.uint8), "shape"),
        (np.full((5, 5), 200.0), "floats from 200"),
        (np.full((5, 5), -1.0), "floats from -1"),
        (np.full((5, 5), np.nan), "NaN"),
        (np.full((5, 5), -3), "integers from -3"),
        (np.zeros((5, 5), complex), "complex"),
        (np.broadcast_to(np.uint8(0), (20000, 20000)), "160 megapixels"),
        (None, "is None"),
        ("missing.png", "missing.png: cannot be read"),
    ],
)
def test_an_ambiguous_or_wrong_image_gets_a_message(image, cause):
    with pytest.raises(InputError, match=cause):
        as_pixels(image)


@pytest.mark.parametrize("side", [13000, 60000])
def test_a_file_over_the_pixel_limit_is_refused_from_its_header(write, side):
    with pytest.raises(InputError, match="160 megapixels"):
        read_image(write({"a.png": png(side, side, 8, 0, [b""])}) / "a.png")


def test_100_megapixels_are_read_without_a_warning(write):
    path = write({"a.png": png(10000, 10000, 1, 0, [bytes(1250)] * 10000)}) / "a.png"
    with warnings.catch_warnings(action="error"):
        assert as_pixels(path).shape == (10000, 10000)


def test_a_broken_file_is_named(write):
    folder = write({"a.jpg": None, "b.jpg": "text"})
    write({"a.jpg": (folder / "a.jpg").read_bytes()[:900]})
    for name, cause in [("a.jpg", "the image is damaged"), ("b.jpg", "not a JPEG")]:
        with pytest.raises(InputError, match=f"{name}: {cause}"):
            read_image(folder / name)


def test_listing_is_recursive_and_sorted_and_ignores_litter(write):
    litter = [".DS_Store", "Thumbs.db", "._x.jpg", "__MACOSX/x.jpg", ".ipynb_checkpoints/x.jpg", "x.txt"]
    folder = write(dict.fromkeys(["z.JPG", "b/c.png", "a.heic", *litter], ""))
    (folder / "b/loop").symlink_to(folder)
    assert list_images(folder) == [folder / "a.heic", folder / "b/c.png", folder / "z.JPG"]


def test_real_files_of_every_type_are_read(real_data):
    for path in list_images(real_data / "formats/pngsuite") + list_images(real_data / "formats/pillow"):
        assert np.ptp(as_pixels(path)) > 80, path
    first, *turned = (as_pixels(path).astype(int) for path in list_images(real_data / "formats/exif"))
    assert all(np.abs(pixels - first).mean() < 8 for pixels in turned)
