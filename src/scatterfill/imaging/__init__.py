"""From a measurement to a picture of the obstacle."""

from scatterfill.imaging.images import METHODS, Image, image
from scatterfill.imaging.location import locate

__all__ = ["METHODS", "Image", "image", "locate"]
