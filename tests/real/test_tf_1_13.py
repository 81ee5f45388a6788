"""tf-1.13-cuda10, with every part real."""

from real.bundle_checks import BundleChecks, LinksDriverChecks, OldGlibcChecks, RealCase


class Bundle(BundleChecks, OldGlibcChecks, LinksDriverChecks, RealCase):
    name = "tf-1.13-cuda10"
