"""Everything that speaks to Google, and the only importer of `google.genai`."""
