"""The store's parts, opened together."""

from nymgate.accounting.allowances import Allowances
from nymgate.config.settings import Settings
from nymgate.storage.database import Database
from nymgate.storage.keys import Keys
from nymgate.storage.revision import Revision
from nymgate.storage.tenants import Tenants


class Store:
    def __init__(self, settings: Settings) -> None:
        self.database = Database(settings)
        self.keyring = self.database.keyring
        self.revision = Revision(self.database)
        self.tenants = Tenants(self.database, self.revision)
        self.allowances = Allowances(self.database, self.revision, settings.budgets.mode)
        self.keys = Keys(self.database, self.revision)

    def close(self) -> None:
        self.database.close()
