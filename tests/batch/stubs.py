"""Loaders of a small parser, which worker processes can import."""

import os
import signal
import time
from dataclasses import replace

from mlnparse import InputError, ModelError


def load(log=None):
    if log:
        with open(log, "a") as stream:
            print(os.getpid(), file=stream)
    return parse


def load_nothing():
    raise ModelError("no such model")


def parse(document):
    """Does as the text says."""
    match document.text.split(None, 1):
        case ["refuse"]:
            raise InputError("refused")
        case ["crash"]:
            raise ZeroDivisionError("oops")
        case ["sleep", seconds]:
            time.sleep(float(seconds))
        case ["die", mark] if not os.path.exists(mark):
            os.mkdir(mark)
            os.kill(os.getpid(), signal.SIGKILL)
    return replace(document, task="parsed", meta={"process": os.getpid()})
