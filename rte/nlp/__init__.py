"""English language processing for all systems: normalization, sentence splitting, parsing, WordNet and inflection."""
