"""Rule sets by column generation. docs/rules.md has the program and the proof."""
