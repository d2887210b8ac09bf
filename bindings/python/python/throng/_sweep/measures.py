"""The user's measures, in a form that other processes and machines can run."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass

from throng._errors import InvalidValueError
from throng._sweep.fingerprint import Fingerprint
from throng._throng import Simulation

Measure = Callable[[Simulation], object]


@dataclass(frozen=True)
class PackedMeasures:
    pickled: bytes
    """A dict of names and functions."""
    digest: str


def pack_measures(measures: Mapping[str, Measure]) -> PackedMeasures:
    import cloudpickle

    for name, measure in measures.items():
        if not callable(measure):
            raise InvalidValueError(f"the measure `{name}` is {measure!r}, but must be a function")
    registered = []
    try:
        fingerprint = Fingerprint(dict(measures))
        # The user's modules go along whole: a node lacks them, and the files may have changed.
        known = cloudpickle.list_registry_pickle_by_value()
        for module in fingerprint.modules:
            if module.__name__ not in known:
                cloudpickle.register_pickle_by_value(module)
                registered.append(module)
        return PackedMeasures(cloudpickle.dumps(dict(measures)), fingerprint.digest)
    except Exception as cause:
        message = f"the measures use something that cannot be sent to another process: {cause}"
        raise InvalidValueError(message) from cause
    finally:
        for module in registered:
            cloudpickle.unregister_pickle_by_value(module)
