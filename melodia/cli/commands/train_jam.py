"""`melodia train-jam`."""

from functools import partial
from pathlib import Path
from typing import Annotated

import typer

from melodia.cli.file_options import AllowIncludes, Fields
from melodia.cli.output import progress, say, warn
from melodia.errors import MelodiaError
from melodia.files import refuse_overwrite, refuse_unwritable, require_suffix
from melodia.wording import counted


def command(
    files: Annotated[
        list[Path], typer.Argument(help="Takes, scores, folders of them, or CSV tables of solos.")
    ],
    out: Annotated[Path, typer.Option("--out", "-o", help="Model file to write (.npz).")],
    chords: Annotated[
        str | None,
        typer.Option(help="The chords under the takes or scores, from their first bar.", metavar="CHORDS"),
    ] = None,
    beats: Annotated[int, typer.Option(help="Beats in a bar of --chords.")] = 4,
    tune: Annotated[bool, typer.Option("--tune", help="Learn one tune by heart, for jam --recite.")] = False,
    improviser: Annotated[
        str, typer.Option(help="The model to go on from, or 'none' to start from nothing.", metavar="FILE")
    ] = "jazz",
    epochs: Annotated[
        int | None,
        typer.Option(min=1, max=10_000, help="Passes over the solos.", show_default="30; 44 from nothing"),
    ] = None,
    seed: Annotated[int, typer.Option(min=0, help="The same seed trains the same model.")] = 0,
    fields: Fields = None,
    allow_includes: AllowIncludes = False,
) -> None:
    """Retrain the improviser of `melodia jam` on your own solos, or teach it a tune."""
    from melodia.formats import SCORE_SUFFIXES, find_score
    from melodia.jam import training
    from melodia.jam.changes import read_changes
    from melodia.jam.model import Model, find_model, load_model, save_model
    from melodia.jam.solo_files import files_in, read_solos
    from melodia.jam.solo_table import TABLE_SUFFIXES
    from melodia.jam.tunes import learn_tune

    require_suffix(out, ".npz", "model")
    paths = [
        find_score(path) for path in files_in(files, tuple(each for each in SCORE_SUFFIXES if each != ".txt"))
    ]
    if beats != 4 and chords is None:
        raise MelodiaError("--beats needs --chords")
    is_new = improviser.lower() == "none"
    refuse_overwrite(out, *paths, *([] if is_new else [find_model(improviser)]))
    refuse_unwritable(out)
    weights = training.random_weights(seed) if is_new else load_model(improviser).weights
    changes = None if chords is None else read_changes(chords, beats)
    if chords is not None and any(path.suffix.lower() in TABLE_SUFFIXES for path in paths):
        raise MelodiaError("--chords is for takes and scores: a table of solos has its own chords")
    read = partial(read_solos, changes=changes, fields=fields, allow_includes=allow_includes, report=warn)
    solos = [solo for path in paths for solo in read(path)]
    notes = sum(map(len, solos))
    if tune and (len(solos) > 1 or epochs):
        raise MelodiaError(
            "--tune takes exactly one tune, and no --epochs: it goes on until it has learned it"
        )

    with progress("Training") as report:
        if tune:
            model, right = learn_tune(weights, solos[0], seed, report)
            summary = f"it plays back {right} of the tune's {notes} notes exactly"
            if right < notes:
                warn("Leaps over two octaves are narrowed, and a shorter tune is learned more surely.")
        else:
            recipe = training.FROM_NOTHING if is_new else training.ONWARD
            recipe = recipe._replace(epochs=epochs or recipe.epochs)
            model = Model(training.train(weights, training.Examples(solos), recipe, seed, report))
            summary = f"trained on {notes:,} notes in {counted(len(solos), 'solo')}"
    save_model(out, model)
    say(f"Wrote {out}: {summary}")
