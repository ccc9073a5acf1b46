"""`nymgate verify`: marked values go through a configuration, to a recorder on loopback."""
