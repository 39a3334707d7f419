"""The left pane: ready-made filters, with counts."""
