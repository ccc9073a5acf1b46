"""The fuzz targets hold on seeded bytes, which needs no atheris and keeps them from going stale."""

import importlib
import random

import pytest

from fuzz import TARGETS
from fuzz.choices import Choices


@pytest.mark.parametrize("target", TARGETS)
def test_a_target_holds(target):
    check, chance = importlib.import_module(f"fuzz.{target}").check, random.Random(0)

    for _ in range(1000):
        check(Choices(chance.randbytes(chance.choice([16, 64, 256]))))
