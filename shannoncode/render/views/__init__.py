"""One module for each family of records: what is shown of them, in what words."""
