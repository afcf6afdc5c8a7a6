"""A page as one HTML file that opens offline."""

import base64
import zlib
from collections.abc import Iterator
from functools import cache
from importlib.resources import files
from pathlib import Path

from jinja2 import Environment, PackageLoader, StrictUndefined, Template

from sensor_sim.errors import InputError
from sensor_sim.files import atomic_file
from sensor_sim.report import columns
from sensor_sim.report.blocks import Page, Replay
from sensor_sim.report.charts import Chart
from sensor_sim.report.interactive import plotly_figure
from sensor_sim.report.local_paths import without_folders

_WEB = files(__package__) / "web"
_MEDIA_TYPES = {
    ".svg": "image/svg+xml",
    ".png": "image/png",
    ".jpg": "image/jpeg",
    ".gif": "image/gif",
    ".webp": "image/webp",
}


def write_page(page: Page, path: Path, *, interactive: bool = True) -> None:
    """Without `interactive`, charts are still pictures: slower to build, but the file is 5 MB smaller."""
    checksum = 0
    with path.open("wb") as file:
        for piece in _pieces(without_folders(page), interactive):
            file.write(piece)
            checksum = zlib.crc32(piece, checksum)
        file.write(_seal(checksum))


def replace_page(page: Page, path: Path, *, interactive: bool = True) -> None:
    """Write a page in one step. It replaces only a page that sensor-sim wrote and no one has edited."""
    if path.exists() and not _is_untouched(path):
        raise InputError(f"{path} is not a page as sensor-sim wrote it. Move it away first.")
    with atomic_file(path) as staging:
        write_page(page, staging, interactive=interactive)


def _pieces(page: Page, interactive: bool) -> Iterator[bytes]:
    """The scripts bypass the template: as text, plotly's would take several times its size in memory."""
    style = (_WEB / "page.css").read_text("utf-8")
    for text in _template().generate(page=page, interactive=interactive, style=style):
        yield text.encode(errors="replace")
    scripts = []
    if interactive and page.charts():
        scripts += [files("plotly") / "package_data" / "plotly.min.js", _WEB / "charts.js"]
    if any(isinstance(block, Replay) for section in page.sections for block in section.blocks):
        scripts.append(_WEB / "replay.js")
    for script in scripts:
        yield from (b"\n<script>", script.read_bytes(), b"</script>")
    yield b"\n</body>\n</html>"


def _is_untouched(path: Path) -> bool:
    """Whether a file is a page exactly as `write_page` left it."""
    content, length = path.read_bytes() if path.is_file() else b"", len(_seal(0))
    return content[-length:] == _seal(zlib.crc32(content[:-length]))


def _seal(checksum: int) -> bytes:
    return f"\n<!-- sensor-sim {checksum:08x} -->\n".encode()


def _data_url(content: bytes, suffix: str) -> str:
    return f"data:{_MEDIA_TYPES[suffix]};base64,{base64.b64encode(content).decode()}"


def _still_url(chart: Chart) -> str:
    from sensor_sim.report.printed import draw  # matplotlib is slow to import

    return _data_url(draw(chart, "svg"), ".svg")


@cache
def _template() -> Template:
    environment = Environment(
        loader=PackageLoader(__package__, "web"),
        autoescape=True,
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    environment.policies["json.dumps_kwargs"] = {"separators": (",", ":"), "allow_nan": False}
    environment.filters |= {
        "kind": lambda block: "Chart" if isinstance(block, Chart) else type(block).__name__,
        "parts": columns.parts,
        "fits_phone": columns.fits_phone,
        "is_long": columns.is_long,
        "plotly_figure": plotly_figure,
        "still_url": _still_url,
        "file_url": lambda path: _data_url(path.read_bytes(), path.suffix),
    }
    return environment.get_template("page.html")
