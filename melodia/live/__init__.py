"""Playing and recording in real time: clocks, MIDI ports, the player and the recorder."""
