"""The shortcuts that spare running a regex never lose a match."""

import random

import regex

from sdml.errors import SdmlError
from sdml.lists.matching.needles import are_in, squeeze
from sdml.lists.regexes.compiling import checked_needles
from sdml.lists.regexes.outline import as_ascii, outline_test
from sdml.lists.regexes.syntax import has_usual_flags, parse

LETTERS = "aabbiksAS1_ -\né²ıİſ\u212aß微"
ATOMS = [
    *LETTERS,
    *[
        r"ab",
        r".",
        r"\W",
        r"\w",
        r"\d",
        r"\s",
        r"\S",
        r"[ab]",
        r"[^a]",
        r"[\W_]",
        r"[a-c]",
        r"[^a-z]",
        r"[^\W_]",
        r"[é-ſ]",
        r"[^é-ſ]",
        r"\p{Lu}",
        r"\P{Ll}",
        r"[[:alpha:]]",
        r"\X",
    ],
    *[r"\b", r"\B", r"^", r"$", r"\A", r"\Z", r"\K", r"\m", r"\1"],
]
GROUPS = [
    "({})",
    "(?:{})",
    "(?>{})",
    "(?={})",
    "(?!{})",
    "(?<={})",
    "(?-i:{})",
    "(?a:{})",
    "(?m:{})",
    "(?:{}){{e<=1}}",
]
REPEATS = [""] * 8 + ["?", "*", "+", "*+", "+?", "{2}", "{0,2}", "{1,5}", "{0}"]


def pattern(rng, depth=2):
    def part():
        if depth and rng.random() < 0.3:
            return rng.choice(GROUPS).format(
                "|".join(pattern(rng, depth - 1) for _ in range(rng.randint(1, 2)))
            )
        return rng.choice(ATOMS)

    return "".join(part() + rng.choice(REPEATS) for _ in range(rng.randint(1, 3)))


def matching(written, texts):
    search = regex.compile(written, regex.IGNORECASE).search
    try:
        return [text for text in texts if search(text, timeout=0.02)]
    except TimeoutError:
        # A few of these patterns never end, even on a few characters.
        return []


def test_a_text_that_matches_has_the_needles_and_fits_the_outline(rounds=1200):
    rng, matches = random.Random(1), 0
    texts = ["".join(rng.choices(LETTERS, k=rng.randint(1, 7))) for _ in range(300)]
    for _ in range(rounds):
        written = pattern(rng)
        try:
            needles = checked_needles(written)
        except SdmlError:
            continue
        fits = outline_test(parse(written)) if has_usual_flags(written) else bool
        for text in matching(written, texts):
            matches += 1
            assert are_in(needles, squeeze(text)), (written, text)
            assert fits(as_ascii(text)), (written, text)
    assert matches > 10_000
