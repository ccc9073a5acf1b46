"""Qdrant's REST routes on loopback, answered by the local mode of `qdrant-client`."""

import threading

from qdrant_client import QdrantClient, models

from tests.support.exchange import Reply
from tests.support.loopback import LoopbackServer

_DONE = {"operation_id": 0, "status": "completed"}


class Qdrant(LoopbackServer):
    def __init__(self):
        self.local = QdrantClient(":memory:")
        self.down = False
        self._one_at_a_time = threading.Lock()
        super().__init__()

    def points(self):
        with self._one_at_a_time:
            names = [found.name for found in self.local.get_collections().collections]
            return [point for name in names for point in self.local.scroll(name, limit=10**6)[0]]

    def answer(self, request):
        self.requests.append(request)
        if self.down:
            return Reply(status=503, body={"status": {"error": "Down."}})
        try:
            with self._one_at_a_time:
                return Reply(body={"status": "ok", "time": 0, "result": self.result(request)})
        except ValueError as error:
            return Reply(status=409, body={"status": {"error": str(error)}})

    def result(self, request):
        local, body = self.local, request.json
        match request.method, request.path.split("/")[2:]:
            case "GET", []:
                return local.get_collections().model_dump()
            case "GET", [name, "exists"]:
                return {"exists": local.collection_exists(name)}
            case "PUT", [name]:
                return local.create_collection(name, models.CreateCollection(**body).vectors)
            case "PUT", [name, "index"]:
                models.CreateFieldIndex(**body)
            case "PUT", [name, "points"]:
                local.upsert(name, models.PointsList(**body).points)
            case "POST", [name, "points", "delete"]:
                local.delete(name, models.FilterSelector(**body))
            case "POST", [name, "points", "query", "batch"]:
                searches = models.QueryRequestBatch(**body).searches
                return [found.model_dump() for found in local.query_batch_points(name, searches)]
            case unknown:
                raise NotImplementedError(unknown)
        return _DONE
