"""Notated scores: MusicXML, MEI and kern, and the layer that turns any written page into a Score."""
