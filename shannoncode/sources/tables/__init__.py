"""CSV, TSV, JSON Lines and Parquet, through DuckDB."""
