"""How sharp a picture is, and whether two show the same."""

import cv2
import numpy as np
from numpy.typing import NDArray

Grey = NDArray[np.uint8]


def sharpness(grey: Grey) -> float:
    """Comparable only between pictures of one scene."""
    return float(cv2.Laplacian(grey, cv2.CV_32F).var())


def same_view(first: Grey, second: Grey) -> bool:
    return np.array_equal(first, second)
