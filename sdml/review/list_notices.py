from sdml.review.lists.notices import notices as notices
