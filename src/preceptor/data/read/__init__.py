"""The one reader: from a file of any format to records, as a person who opens it would see them."""
