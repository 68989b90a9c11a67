# The library's AOM_VERSION. A wheel is built without the headers, so a test keeps the two equal.
VERSION = "0.1.0"
