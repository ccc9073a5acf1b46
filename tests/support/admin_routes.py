"""The admin plane's routes, read from the route table so that no new one escapes the tests."""

from nymgate.admin.operation import MOUNT
from nymgate.own_routes import ROUTES

OPERATIONS = [route for route in ROUTES if route.path.startswith(MOUNT)]
SOME_ID = "id_" + "0" * 24


def label(operation):
    return f"{operation.method} {operation.path_format}"


def path_of(operation, **given):
    """Below the mount. A parameter that is not given names something that does not exist."""
    values = {name: given.get(name, SOME_ID) for name in operation.param_convertors}
    return operation.path_format.format(**values).removeprefix(MOUNT)


def listed(gateway, path, **params):
    return gateway.admin("GET", path, params=params).raise_for_status().json()["data"]
