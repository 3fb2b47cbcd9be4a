"""What Csound scores and MUSIC V lists share: timed statements whose fields hold pitch and amplitude."""
