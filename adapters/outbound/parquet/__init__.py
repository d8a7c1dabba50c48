"""Writing an export as Parquet files."""
