"""metasmoke, the volunteers' archive of reported posts."""
