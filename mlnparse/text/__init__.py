"""Documents, paragraphs and sentences, and Japanese and English analysis."""
