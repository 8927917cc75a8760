"""The corpus database: labelled posts, their token counts and metasmoke's reports."""
