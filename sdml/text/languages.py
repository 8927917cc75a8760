"""A rough guess at which language or script a text is in. Only the difference from English matters."""

from functools import cache

import numpy as np

from sdml.text.words import Array, WordList, Words

# Common words, without accents, and without those that are also English or usual in code.
_COMMON_WORDS = {
    "English": "the of and to is that for with this are you it in on my how what why can be not your from",
    "Portuguese": "de que nao uma um para como em ao dos das na por mais meu minha estou esta qual fazer da",
    "Spanish": "de que el los las una un para como en del por con mi tengo esta pero cual hacer se al la es",
    "French": "de que le les des une un pour est et du dans avec sur je vous pas qui ce au la en votre",
    "German": "der das und ist nicht ein eine mit ich sie zu von fur auf wie den dem im auch oder kann sich",
    "Italian": "di che il della una un non sono con gli del nel questo anche la le piu ho si",
    "Dutch": "de het een van en niet ik voor met op dat zijn te naar hoe ook",
    "Nordic": "och att det som ar pa inte ikke og til jeg jag en er av har",
    "Polish": "nie sie jest na ze jak czy dla od po ale oraz",
    "Turkish": "bir icin ile bu nasil ama cok daha olarak gibi",
    "Indonesian": "yang dan untuk dengan ini itu tidak dari saya di cara anda bisa",
    "Vietnamese": "cua va khong cac nhung duoc trong mot cho voi la",
}
# Where each block of scripts starts. Latin letters and symbols leave it to the common words.
_SCRIPTS = {
    0x370: "Greek", 0x400: "Cyrillic", 0x530: "Armenian", 0x590: "Hebrew", 0x600: "Arabic", 0x900: "Indic",
    0xE00: "Thai", 0xF00: "another script", 0x1D00: "English", 0x2E80: "Chinese or Japanese",
    0xA000: "another script", 0xAC00: "Korean", 0xD800: "English",
}  # fmt: skip
LANGUAGES = tuple(dict.fromkeys([*_COMMON_WORDS, *_SCRIPTS.values()]))
_SCRIPT_LANGUAGES = np.array([LANGUAGES.index(name) for name in _SCRIPTS.values()])
_MULTILINGUAL_SITES = frozenset(
    """
    pt es ja ru rus anime arabic buddhism chinese conlang esperanto french german hermeneutics hinduism islam
    italian japanese judaism korean latin linguistics portuguese russian spanish ukrainian
    """.split()  # noqa: SIM905
)


def is_multilingual(site: str) -> bool:
    """Whether a site is written in, or is about, a language other than English."""
    return site.partition(".")[0] in _MULTILINGUAL_SITES


@cache
def _votes() -> tuple[WordList, Array]:
    """The common words, and the languages that each is in."""
    common, words = WordList.of(" ".join(_COMMON_WORDS.values())), Words(list(_COMMON_WORDS.values()))
    votes = np.zeros((len(common.keys), len(LANGUAGES)))
    votes[common.find(words)[1], words.text] = 1
    return common, votes


def languages_of(words: Words) -> Array:
    """Each text's index in LANGUAGES. A tie goes to English.

    >>> texts = ["How do I sort a list?", "Como ordenar uma lista?", "What does 大学生活 mean?", "?"]
    >>> [LANGUAGES[index] for index in languages_of(Words(texts))]
    ['English', 'Portuguese', 'Chinese or Japanese', 'English']
    """
    common, votes = _votes()
    found, rows = common.find(words)
    tally = np.zeros((words.count, len(LANGUAGES)))
    texts, firsts = np.unique(words.text[found], return_index=True)
    tally[texts] = np.add.reduceat(votes[rows], firsts)
    tally[:, 0] += 0.5
    others = np.flatnonzero(words.codes[words.starts] >= 0x370)
    script = _SCRIPT_LANGUAGES[
        np.searchsorted(list(_SCRIPTS), words.codes[words.starts[others]], "right") - 1
    ]
    # Lone Greek letters are formulas.
    counted = (script > 0) & (
        (script != LANGUAGES.index("Greek")) | (words.ends[others] - words.starts[others] > 2)
    )
    np.add.at(tally, (words.text[others[counted]], script[counted]), 1)
    best: Array = tally.argmax(1)
    return best
