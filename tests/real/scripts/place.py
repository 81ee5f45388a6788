"""Prints what depends on the bundle's place."""

import curses
import json
import os
import site
import ssl
import sys
import sysconfig
import time

import numpy

curses.setupterm("xterm-256color")
os.environ["TZ"] = "Asia/Tokyo"
time.tzset()
found = {
    "executable": sys.executable,
    "numpy": numpy.__file__,
    "user_site": site.ENABLE_USER_SITE,
    "ca_file": ssl.get_default_verify_paths().cafile,
    "authorities": ssl.create_default_context().cert_store_stats()["x509_ca"],
    "colors": curses.tigetnum("colors"),
    "tokyo": time.strftime("%H:%M", time.localtime(0)),
    "libdir": sysconfig.get_config_var("LIBDIR"),
    "include": sysconfig.get_config_var("INCLUDEPY"),
    "ldflags": sysconfig.get_config_var("LDFLAGS"),
    "zone_path": sysconfig.get_config_var("TZPATH"),
}
print(json.dumps(found))
