from sdml.review.lists.hits import preview as preview
