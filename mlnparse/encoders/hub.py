"""Fetching a file from the Hugging Face hub, and saying why that failed."""

import errno
import os
import ssl
from collections.abc import Iterator
from pathlib import Path
from urllib.request import getproxies

import huggingface_hub
from huggingface_hub import constants, errors
from huggingface_hub.utils import logging

from mlnparse.errors import ModelError


def cached(repository: str, revision: str | None, name: str) -> Path | None:
    """The path of a file that is already on disk."""
    path = revision and huggingface_hub.try_to_load_from_cache(repository, name, revision=revision)
    return Path(path) if isinstance(path, str) else None


def download(repository: str, revision: str | None, name: str) -> Path | None:
    """The path of a file, or None if the repository has none of that name."""
    logging.set_verbosity_error()
    try:
        return Path(huggingface_hub.hf_hub_download(repository, name, revision=revision))
    except Exception as error:  # the hub's client raises its HTTP library's errors as well as its own
        # A mirror may answer 404 without saying what it lacks.
        unknown = isinstance(error, errors.RepositoryNotFoundError | errors.RevisionNotFoundError)
        if 404 in _statuses(error) and not unknown:
            return None
        raise ModelError(
            f"the encoder {repository} could not be downloaded: {_diagnosis(error)}. "
            "The -fast models, such as discourse-fast, need no download"
        ) from error


def _diagnosis(error: BaseException) -> str:
    """The cause and the remedy. The client wraps the error that tells."""
    causes = list(_causes(error))
    statuses = _statuses(error)
    numbers = {cause.errno for cause in causes if isinstance(cause, OSError)}
    host, cache = constants.ENDPOINT, constants.HF_HUB_CACHE

    def any_is(*kinds: type) -> bool:
        return any(isinstance(cause, kinds) for cause in causes)

    if any_is(errors.OfflineModeIsEnabled):
        return (
            f"HF_HUB_OFFLINE is set, and {cache} lacks it; unset that for one run, "
            "or copy that folder from a machine that has the encoder"
        )
    # The client's Rust downloader gives the system's error only as text.
    if numbers & {errno.ENOSPC, errno.EDQUOT} or os.strerror(errno.ENOSPC) in str(error):
        return f"the disk that holds {cache} is full; free some space, or set HF_HOME to a folder elsewhere"
    if any(getattr(cause, "filename", None) for cause in causes):
        return f"{cache} cannot be written ({error}); set HF_HOME to a folder of your own"
    if 429 in statuses:
        return f"{host} is limiting requests from your network; wait a few minutes, or set HF_TOKEN"
    if any_is(errors.GatedRepoError):
        return f"it is gated; accept its terms at {host}, and set HF_TOKEN"
    if any_is(errors.RepositoryNotFoundError, errors.RevisionNotFoundError, errors.HFValidationError):
        return (
            f"{host} has no such model or revision, and there is no such folder; check the name, "
            "and set HF_TOKEN if the model is private"
        )
    if any_is(ssl.SSLCertVerificationError):
        return (
            f"the certificate of {host} is not trusted, as happens behind a proxy that inspects traffic; "
            "set SSL_CERT_FILE to your network's certificates"
        )
    if max(statuses) >= 500:
        return f"{host} is failing (HTTP {max(statuses)}); try again later"
    if max(statuses) >= 400:
        return (
            f"{host}, or a proxy on the way, refused (HTTP {max(statuses)}); check HTTPS_PROXY and HF_TOKEN"
        )
    if getproxies().keys() & {"https", "all"}:
        # Its address is left out, since that may hold a password.
        return f"the proxy did not reach {host} ({type(error).__name__}); check HTTPS_PROXY"
    return (
        f"{host} did not answer in full ({type(causes[-1]).__name__}); try again online, "
        "and set HTTPS_PROXY if your network needs a proxy"
    )


def _statuses(error: BaseException) -> set[int]:
    return {getattr(getattr(cause, "response", None), "status_code", 0) for cause in _causes(error)}


def _causes(error: BaseException | None) -> Iterator[BaseException]:
    while error is not None:
        yield error
        error = error.__cause__ or error.__context__
