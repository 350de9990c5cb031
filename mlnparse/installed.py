"""The dependencies that have no wheels for some machines, and what to say where they are missing."""

from collections.abc import Iterator
from contextlib import contextmanager

from mlnparse.errors import MlnparseError

_WHY_MISSING = {
    "torch": "which has no build for Intel Macs",
    "pyro": "which needs PyTorch, and that has no build for Intel Macs",
    "transformers": "which needs PyTorch, and that has no build for Intel Macs",
    "mip": "whose solver has no build for macOS before 15",
}
_ON_PYPI = {"pyro": "pyro-ppl"}


@contextmanager
def importing(purpose: str, alternative: str) -> Iterator[None]:
    """Around an import of one of them: say what `purpose` lacks, and give the `alternative`."""
    try:
        yield
    except ModuleNotFoundError as error:
        module = (error.name or "").partition(".")[0]
        if module not in _WHY_MISSING:
            raise
        package = _ON_PYPI.get(module, module)
        raise MlnparseError(
            f"{purpose} needs the package {package}, {_WHY_MISSING[module]}; {alternative}, "
            f"or on another machine run: pip install {package}"
        ) from None
