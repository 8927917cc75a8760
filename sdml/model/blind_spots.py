"""Where the model knows a vocabulary almost only from spam, and so must not trust wording alone."""

import numpy as np

from sdml.model.evidence import Evidence
from sdml.text.languages import LANGUAGES, is_multilingual, languages_of
from sdml.text.words import Array, Words

# There, a title's or a body's wording counts up to a ceiling, and for a small share of the rest.
CEILINGS, SHARE_OVER_CEILING = (2.0, 0.5), 0.05
HEALTH_SITES = frozenset(
    f"{name}.stackexchange.com" for name in ("fitness", "health", "medicalsciences", "vegetarianism")
)
ENOUGH_SITE_WORDS = 20_000


def blind_spots(evidence: Evidence, worded: Array) -> tuple[dict[int, str], Array]:
    """The texts for which ordinary posts are lacking, with where; and what that takes off `worded`.

    `worded` has a row for each way of reading the texts.
    """
    likelihoods, suspects = evidence.likelihoods, np.flatnonzero(worded.max(0) > 0)
    circumstances, field = evidence.circumstances, evidence.field
    sites = [evidence.sites[index] for index in suspects.tolist()]
    by_phone = (circumstances["unfamiliar phone"] + circumstances["unfamiliar handle"])[suspects] > 0
    reachable = sum(circumstances[name][suspects] for name in evidence.contacts) > 0
    language = languages_of(Words([evidence.excerpts[index] for index in suspects.tolist()]))
    foreign = (language > 0) & ~likelihoods.familiar[language] & ~by_phone
    about_health = np.array([site in HEALTH_SITES for site in sites], bool)
    unread = about_health & ~np.asarray(reachable) & (likelihoods.words_on(sites) < ENOUGH_SITE_WORDS)
    lacking, ceilings = {}, np.full(worded.shape[1], np.inf)
    for each in np.flatnonzero(foreign | unread).tolist():
        index = int(suspects[each])
        lacking[index] = f"in {LANGUAGES[language[each]]}" if foreign[each] else "on this site"
        ceilings[index] = 0 if unread[each] or is_multilingual(sites[each]) else CEILINGS[field]
    return lacking, np.minimum(ceilings - worded, 0) * (1 - SHARE_OVER_CEILING)
