"""`run --audit`: finding the files that tasks read without declaring them."""
