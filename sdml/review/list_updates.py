from sdml.review.lists.updates import nightly_sync as nightly_sync
