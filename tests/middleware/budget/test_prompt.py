"""The close bound on a prompt."""

import random

from nymgate_middleware.budget.prompt import heaviest, most_tokens, parts_of


def body_of(contents):
    return {"model": "m", "messages": [{"role": "user", "content": each} for each in contents]}


def test_no_tokeniser_passes_the_bound_and_a_repeat_meets_it():
    chance = random.Random(4)
    for _ in range(500):
        texts = [chance.choice("aé7😀") * chance.randrange(300) + str(n) for n in range(6)]
        tokens = {text: chance.randint(1, len(text.encode())) + 5 for text in texts}
        last, this = (chance.choices(texts, k=chance.randint(1, 8)) for _ in range(2))
        sample = 0, sum(map(tokens.get, last)), heaviest(parts_of(body_of(last)))
        bound = most_tokens(parts_of(body_of(this)), sample, same_tokeniser=True)
        assert bound >= sum(map(tokens.get, this))
        assert most_tokens(parts_of(body_of(last)), sample, same_tokeniser=True) == sample[1]


def test_an_inline_image_is_not_counted_by_its_bytes_but_text_like_it_is():
    url = "data:image/png;base64," + "A" * 10**6
    image = [{"type": "image_url", "image_url": {"url": url}}]
    assert parts_of(body_of([image])).total() < 5000
    assert parts_of(body_of([url])).total() > 10**6
