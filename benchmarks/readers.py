"""How the readers' time grows at ten times the usual size, and how soon they refuse input past a limit.

Run it from the root of a clone, as `python -m benchmarks.readers`: it borrows the tests' essays and PDFs.
"""

import io
import tempfile
import time
import zipfile
from pathlib import Path

from mlnparse import LimitError
from mlnparse.formats import Failure, Inputs
from tests.essays import ENGLISH
from tests.formats.pdfs import pdf, typeset


def packed(files: dict[str, str]) -> bytes:
    data = io.BytesIO()
    with zipfile.ZipFile(data, "w", zipfile.ZIP_DEFLATED) as archive:
        for name, content in files.items():
            archive.writestr(name, content)
    return data.getvalue()


def paragraphs(essays: int) -> list[str]:
    return [
        f"{paragraph} So says writer {chr(97 + n % 26) * 2}{n}."
        for n in range(essays)
        for paragraph in ENGLISH
    ]


SIZED = {
    "a.zip, 300 pupils": lambda times: packed(
        {f"P{n}_{n}_assignsubmission_file_/a.txt": "\n".join(ENGLISH) for n in range(300 * times)}
    ),
    "a.html, 200 paragraphs": lambda times: "".join(f"<p>{p}</p>" for p in paragraphs(50 * times)).encode(),
    "a.pdf, 20 pages": lambda times: pdf(
        typeset(paragraphs(60 * times), lambda page, _: [(300, 40, str(page))], 30)
    ),
}
TOO_LARGE = {
    "a.zip that swells": lambda: packed({"a.txt": " " * 300 * 2**20}),
    "a.zip of 100,000 files": lambda: packed({f"{n:020}.txt": "" for n in range(100_000)}),
    "a.html of 17 MB": lambda: b"<p>a" * (17 * 2**18),
    "a.pdf of 2,001 pages": lambda: pdf([[(72, 700, "One line.")]] * 2001),
}


def timed(label: str, data: bytes) -> tuple[float, list]:
    """The least CPU time of three readings, and the items."""
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder, label.split()[0].rstrip(","))
        path.write_bytes(data)
        seconds = []
        for _ in range(3):
            began = time.process_time()
            items = list(Inputs(path))
            seconds.append(time.process_time() - began)
    return min(seconds), items


def main() -> None:
    for label, make in SIZED.items():
        (usual, _), (larger, items) = timed(label, make(1)), timed(label, make(10))
        assert not any(isinstance(item, Failure) for item in items)
        print(f"{label}: {usual:.3f} s; ten times that takes {larger / usual:.1f} times as long")
    for label, build in TOO_LARGE.items():
        seconds, (failure,) = timed(label, build())
        assert isinstance(failure.error, LimitError)
        print(f"{label}: refused in {seconds:.3f} s")


if __name__ == "__main__":
    main()
