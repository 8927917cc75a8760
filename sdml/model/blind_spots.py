"""Where the model knows a vocabulary almost only from spam, and so must not trust wording alone."""

import numpy as np

from sdml.model.evidence import Evidence
from sdml.text.languages import LANGUAGES, is_multilingual, languages_of
from sdml.text.words import Array

# There, a title's or a body's wording counts up to a ceiling, and for a small share of the rest.
CEILINGS, SHARE_OVER_CEILING = (2.0, 0.5), 0.05
HEALTH_SITES = frozenset(
    f"{name}.stackexchange.com" for name in ("fitness", "health", "medicalsciences", "vegetarianism")
)
ENOUGH_SITE_WORDS = 20_000


def blind_spots(evidence: Evidence, circumstances: dict[str, Array], field: int) -> tuple[Array, Array]:
    """For each text: where ordinary posts are lacking, or "" if they are not; and its wording's ceiling."""
    likelihoods, sites = evidence.likelihoods, evidence.sites
    by_phone = circumstances["unfamiliar phone"] + circumstances["unfamiliar handle"] > 0
    reachable = sum(circumstances[name] for name in evidence.contacts) > 0
    language = languages_of(evidence.sources[-1].words)
    foreign = (language > 0) & ~likelihoods.familiar[language] & ~by_phone
    about_health = np.array([site in HEALTH_SITES for site in sites])
    unread = about_health & ~np.asarray(reachable) & (likelihoods.words_on(sites) < ENOUGH_SITE_WORDS)
    lacking = np.where(
        foreign,
        np.array([f"in {name}" for name in LANGUAGES])[language],
        np.where(unread, "on this site", ""),
    )
    at_home = unread | [is_multilingual(site) for site in sites]
    return lacking, np.where(at_home, 0, CEILINGS[field])
