"""Many floats as text, exactly as "%.15g" writes each."""

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

DIGITS = 15
# Between these sizes, neither "%.15g" nor Arrow writes an exponent.
_SMALLEST, _LARGEST = 1e-4, 1e9
_POWERS = np.array([10**n for n in range(DIGITS + 4)], float)


def float_text(values: np.ndarray) -> pa.Array:
    """NaN gives null. For example, 0.1 + 0.2 gives "0.3".

    Arrow is quick to write the shortest text that reads back as the same float. For the float
    nearest to a number of 15 digits that is those digits, so the values are rounded first.
    """
    size = np.abs(values)
    ordinary = (size >= _SMALLEST) & (size < _LARGEST)
    size[~ordinary] = 1
    scale = _POWERS.take(DIGITS - 1 - np.floor(np.log10(size)).astype(int), mode="clip")
    scaled = size * scale
    whole = np.rint(scaled)
    # The product is itself rounded, so one that ends in .5 may have come from either side. And
    # the logarithm can be one off beside a power of ten.
    sure = ordinary & (np.abs(scaled - whole) != 0.5)
    sure &= (scaled >= _POWERS[DIGITS - 1]) & (scaled < _POWERS[DIGITS])
    rounded = np.where(sure, np.copysign(whole / scale, values), values)
    sure |= values == 0
    text = pa.array(rounded, mask=~sure).cast(pa.string())
    others = ~sure & ~np.isnan(values)
    if not others.any():
        return text
    singly = pa.array([f"{value:.15g}" for value in values[others].tolist()], pa.string())
    return pc.replace_with_mask(text, pa.array(others), singly)
