from sdml.review.lists.unlisting import unlist as unlist
