"""Before a run is planned, find the shards that were damaged since they were written."""

from collections.abc import Iterable, Iterator
from contextlib import suppress
from pathlib import Path

from scatterfill.store.integrity import SEAL, DamagedShardError, check_seal, set_aside


def damaged_shards(paths: Iterable[str], repair: bool) -> Iterator[str]:
    """A message for each. Only a shard with a file newer than its seal is read in full."""
    for shard in (Path(path) for path in paths if path.endswith(".zarr") and Path(path).is_dir()):
        try:
            if not check_seal(shard):
                from scatterfill.store.reading import verify

                verify(shard)
                with suppress(OSError):
                    (shard / SEAL).touch()
        except DamagedShardError as damage:
            if repair:
                set_aside(shard)
            yield f"{damage}. {'It is set aside to be computed' if repair else 'The next run computes it'} again."
