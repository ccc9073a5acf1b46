"""One-way anonymisation of files. Each format takes lines with their ends, and yields text."""
