"""From preposition instances to `finder:extractor:value` features."""
