"""What the tables say of the domains, phone numbers, addresses and handles in a batch of texts."""

import math
from collections.abc import Sequence
from typing import NamedTuple

from sdml.model.likelihoods import Likelihoods
from sdml.text.markup import CODE_FOLLOWS
from sdml.text.reading import Field

KINDS = ("domain", "phone", "email", "handle")
# Spam links to well-known sites too, and a corpus holds far more spam than the network does.
SPAM_PER_HAM = 10
# A contact in a code block is usually sample data, and counts for this share.
IN_CODE = 0.4


class Sighting(NamedTuple):
    strength: float
    contact: str


def place_of(contact: str, field: Field) -> int:
    """Roughly where the text first has a contact, or -1 if it is too well disguised."""
    kind, _, value = contact.partition(":")
    return field.text.lower().find(value[-4:] if kind == "phone" else value.rpartition("/")[2])


def weigh_contacts(likelihoods: Likelihoods, fields: Sequence[Field]) -> dict[str, dict[int, Sighting]]:
    """For each feature about contacts: the strongest sighting in each text that has one."""
    owned = [(index, contact) for index, field in enumerate(fields) for contact in field.contacts]
    counts = likelihoods.named("contact", [contact for _, contact in owned])
    unfamiliar: dict[str, dict[int, Sighting]] = {kind: {} for kind in KINDS}
    spammed: dict[int, Sighting] = {}
    hams, spams = (counts[:, :2] + counts[:, 2:]).T.tolist()
    for (index, contact), ham, spam in zip(owned, hams, spams, strict=True):
        if not ham and not contact.startswith("link:"):
            field, kind = fields[index], contact.partition(":")[0]
            in_code = CODE_FOLLOWS in field.text and place_of(contact, field) > field.prose_length
            seen = Sighting(IN_CODE if in_code else 1.0, contact)
            unfamiliar[kind][index] = max(unfamiliar[kind].get(index, seen), seen)
        if spam > SPAM_PER_HAM * ham:
            seen = Sighting(min(math.log1p(spam / (1 + SPAM_PER_HAM * ham)), 2), contact)
            spammed[index] = max(spammed.get(index, seen), seen)
    return {f"unfamiliar {kind}": seen for kind, seen in unfamiliar.items()} | {
        "contact seen in spam": spammed
    }
