"""Reading corpora of any size, a part at a time, from documents and tables alike."""
