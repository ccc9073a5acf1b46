import platform

import psutil
import pytest

from nymgate.heap import Heap


@pytest.mark.skipif(platform.libc_ver()[0] != "glibc", reason="only glibc can trim its heap")
def test_memory_freed_in_the_middle_of_the_heap_goes_back_to_the_system():
    process = psutil.Process()
    blocks = [b"x" * (50_000 + number) for number in range(2000)]
    blocks[:] = blocks[::50]
    before = process.memory_info().rss

    Heap().tidy()

    assert process.memory_info().rss < before - 50 * 2**20
