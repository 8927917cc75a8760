from collections import Counter

import pytest

from sdml.model.training.augment import Augmenter, Row
from sdml.post import Post
from sdml.text.reading import read


@pytest.mark.parametrize("origin", ["real", "padded"])
def test_spam_is_dealt_each_site_as_often_as_its_ham_is_weighed(origin):
    ham = [
        Row(read(Post(site=site, body=f"Restart the spooler {number} times.")), False, weight)
        for site, weight in (("superuser.com", 1), ("serverfault.com", 3))
        for number in range(50)
    ]
    spam = [Row(read(Post(body=f"Buy {number} pills.")), True) for number in range(500)]
    rows = Augmenter(ham + spam, padded_share=0.5).rows()
    sites = Counter(row.reading.site for row in rows if row.spam and row.origin == origin)
    assert sites["serverfault.com"] / sites["superuser.com"] == pytest.approx(3, rel=0.3)
