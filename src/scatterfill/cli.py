"""The command line. Each command imports what it needs, so that `--help` answers at once."""

import sys
from pathlib import Path
from typing import Annotated, Any

import typer
from typer import Argument, Option

from scatterfill.errors import ScatterfillError

app = typer.Typer(
    help="Retrieve full far-field data from incomplete measurements, and image the obstacle.",
    no_args_is_help=True,
    add_completion=False,
    pretty_exceptions_enable=False,
    rich_markup_mode=None,
)

File = Annotated[Path, Argument(help="A measurement: .npz, .mat, CSV, Zarr or Institut Fresnel.", metavar="FILE")]
Output = Annotated[Path, Option("--output", "-o", help="A .npz or .mat file.")]
Condition = Annotated[str | None, Option("--bc", help="The boundary condition: soft, hard or impedance.")]
Impedance = Annotated[float | None, Option(help="λ in ∂u/∂ν + ikλu = 0.", metavar="LAMBDA")]
Frequency = Annotated[float | None, Option(help="Which of the file's frequencies to use.", metavar="GHZ")]
WaveNumber = Annotated[float | None, Option("--k", help="The wave number, in place of the file's.")]
Angles = Annotated[str | None, Option(help="The unit of the file's angles: degrees or radians.")]
Conjugate = Annotated[bool, Option("--conjugate", help="The file's time factor is exp(+iωt).")]
Transpose = Annotated[bool, Option("--transpose", help="The file's rows are observation directions.")]
Noise = Annotated[
    float | None, Option(help="The relative noise, such as 0.01. Estimated if not given.", metavar="DELTA")
]


def _reading(context: typer.Context) -> dict[str, Any]:
    """Those of a command's options that say how to read a file."""
    names = "frequency", "k", "angles", "conjugate", "transpose", "bc", "impedance"
    return {name: value for name, value in context.params.items() if name in names}


@app.command()
def simulate(
    curves: Annotated[
        list[str], Argument(help="Built-in names, such as kite, or CSV files of x,y rows.", metavar="CURVE...")
    ],
    k: Annotated[float, Option("--k", help="The wave number.")],
    output: Output,
    polygon: Annotated[
        bool, Option("--polygon", help="The files hold vertices, not samples of smooth curves.")
    ] = False,
    bc: Condition = None,
    impedance: Impedance = None,
    directions: Annotated[int, Option(help="The number of equally spaced angles.")] = 90,
    tol: Annotated[float | None, Option(help="The relative error: 1e-10 by default, or 1e-8 for polygons.")] = None,
) -> None:
    """Compute the far-field matrix of one or several obstacles."""
    from scatterfill import formats, simulation

    formats.check_output(output, curves)
    scene = simulation.simulate(
        *curves, k=k, polygon=polygon, bc=bc, impedance=impedance, directions=directions, tol=tol
    )
    formats.save(output, scene)


@app.command()
def convert(
    context: typer.Context,
    file: File,
    output: Output,
    frequency: Frequency = None,
    k: WaveNumber = None,
    angles: Angles = None,
    conjugate: Conjugate = False,
    transpose: Transpose = False,
    bc: Condition = None,
    impedance: Impedance = None,
) -> None:
    """Rewrite a measurement in scatterfill's own conventions."""
    from scatterfill import formats

    formats.check_output(output, [file])
    formats.save(output, formats.load(file, **_reading(context)))


@app.command()
def retrieve(
    context: typer.Context,
    files: Annotated[
        list[Path], Argument(help="Measurements: .npz, .mat, CSV, Zarr or Institut Fresnel.", metavar="FILE...")
    ],
    output: Annotated[Path, Option("--output", "-o", help="A .npz or .mat file; for several inputs, a folder.")],
    model: Annotated[
        Path | None, Option(help="A study's model folder. Without it, one is trained and cached.", metavar="DIR")
    ] = None,
    picture: Annotated[
        Path | None, Option(help="Also save an overview (.png, .pdf, .svg); for several inputs, a folder.")
    ] = None,
    noise: Noise = None,
    effort: Annotated[int, Option(help="From 1 to 16: more trains longer and searches wider.")] = 1,
    directions: Annotated[int | None, Option(help="Angles in the output: 90, or as many as k needs.")] = None,
    device: Annotated[str, Option(help="Where to train for a new set-up: cpu or cuda.")] = "cpu",
    frequency: Frequency = None,
    k: WaveNumber = None,
    angles: Angles = None,
    conjugate: Conjugate = False,
    transpose: Transpose = False,
    bc: Condition = None,
    impedance: Impedance = None,
) -> None:
    """Retrieve the full far field and the obstacle, and say how far to trust them."""
    from scatterfill.file_batches import retrieve_files
    from scatterfill.retrieving import Options

    options = Options(noise, directions, effort, device)
    for line in retrieve_files(files, output, picture, model, _reading(context), options):
        print(line, flush=True)


@app.command()
def image(
    context: typer.Context,
    file: File,
    output: Annotated[Path, Option("--output", "-o", help="A picture (.png, .pdf, .svg) or the numbers (.npz, .mat).")],
    method: Annotated[str, Option(help="direct, filtered, factorization, lsm or music.")] = "direct",
    noise: Noise = None,
    pixels: Annotated[int, Option(help="Along each side.")] = 256,
    centre: Annotated[tuple[float, float] | None, Option(help="Of the window.", metavar="X Y")] = None,
    half_width: Annotated[float | None, Option(help="Of the window, which by default holds the obstacle.")] = None,
    frequency: Frequency = None,
    k: WaveNumber = None,
    angles: Angles = None,
    conjugate: Conjugate = False,
    transpose: Transpose = False,
) -> None:
    """Image the obstacle."""
    from scatterfill import formats, imaging
    from scatterfill.formats.writing import PICTURES, SUFFIXES

    formats.check_output(output, [file], PICTURES + SUFFIXES)
    measurement = formats.load(file, **_reading(context))
    result = imaging.image(measurement, method, pixels=pixels, centre=centre, half_width=half_width, noise=noise)
    if output.suffix.lower() in PICTURES:
        from scatterfill.figures.single import save_image

        save_image(output, result)
    else:
        formats.save(output, result)


@app.command(context_settings={"allow_extra_args": True, "ignore_unknown_options": True})
def workflow(context: typer.Context) -> None:
    """Run the Snakemake workflow in this folder. All arguments go to snakemake."""
    from scatterfill.study.launch import launch

    raise typer.Exit(launch(context.args))


def main() -> None:
    try:
        app()
    except (ScatterfillError, OSError) as error:
        sys.exit(f"error: {error}")
