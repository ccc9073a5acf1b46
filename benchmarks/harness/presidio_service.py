"""Stock Presidio behind the two routes that LiteLLM's guardrail calls.

Presidio publishes these services only as container images, with Flask in front of the same engines.
"""

import sys

import uvicorn
from presidio_analyzer import AnalyzerEngine
from presidio_anonymizer import AnonymizerEngine
from presidio_anonymizer.services.app_entities_convertor import AppEntitiesConvertor
from starlette.applications import Starlette
from starlette.responses import JSONResponse, Response
from starlette.routing import Route

analyzer, anonymizer = AnalyzerEngine(), AnonymizerEngine()


async def analyze(request):
    asked = await request.json()
    results = analyzer.analyze(asked["text"], asked["language"], asked.get("entities"))
    return JSONResponse([result.to_dict() for result in results])


async def anonymize(request):
    asked = await request.json()
    results = AppEntitiesConvertor.analyzer_results_from_json(asked["analyzer_results"])
    answer = anonymizer.anonymize(asked["text"], results)
    return Response(answer.to_json(), media_type="application/json")


if __name__ == "__main__":
    routes = [
        Route("/health", Response()),
        Route("/analyze", analyze, methods=["POST"]),
        Route("/anonymize", anonymize, methods=["POST"]),
    ]
    # LiteLLM fails a request whose pooled connection is closed just as it is reused.
    app = Starlette(routes=routes)
    uvicorn.run(app, port=int(sys.argv[1]), access_log=False, timeout_keep_alive=3600)
