"""Turns a fuzzer's bytes into decisions. Unlike atheris's own provider, the tests can run it."""

from itertools import pairwise


class Choices:
    """Past the end of its bytes, every choice is the first, so that a short input stays small."""

    def __init__(self, data):
        self._data = iter(data)

    def below(self, limit):
        number = next(self._data, 0)
        return (number if limit <= 256 else number << 8 | next(self._data, 0)) % limit

    def one_in(self, count):
        return self.below(count) == count - 1

    def pick(self, options):
        return options[self.below(len(options))]

    def several(self, make, most):
        return [make() for _ in range(self.below(most + 1))]

    def text(self, words, most=12):
        def word():
            return chr(self.below(256)) if self.one_in(8) else self.pick(words)

        return "".join(self.several(word, most))

    def value(self, text, depth=3):
        """Any JSON value, whose keys and strings come from `text()`."""
        match self.below(4 if depth else 2):
            case 0:
                return text()
            case 1:
                return self.pick([None, True, False, 0, 1, -1, 2**63, 10**30, 0.5, 1e300])
            case 2:
                return self.several(lambda: self.value(text, depth - 1), 3)
        return dict(self.several(lambda: (text(), self.value(text, depth - 1)), 3))

    def cuts(self, length):
        if self.one_in(4):
            return list(range(length))
        return sorted(self.several(lambda: self.below(length + 1), 8))

    def pieces(self, whole):
        return [whole[start:end] for start, end in pairwise([0, *self.cuts(len(whole)), None])]
