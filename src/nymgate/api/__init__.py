"""The data plane's routes that call no provider."""
