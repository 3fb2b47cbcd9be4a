"""The default performer: a recurrent net over chords, and how it is trained."""
