"""The API and the desk, as one app."""

from importlib.metadata import version

from fastapi import FastAPI, Response
from prometheus_client import CONTENT_TYPE_LATEST, generate_latest

from recourse_assets.web.access import Access
from recourse_assets.web.api import add_api
from recourse_assets.web.desk import add_desk
from recourse_assets.web.metrics import Metrics
from recourse_assets.web.service import Service
from recourse_assets.web.site import guarded_app


def advice_app(service: Service, access: Access) -> FastAPI:
    data, metrics = service.data, Metrics()
    app = guarded_app(
        access,
        metrics.count_request,
        title=f"Recourse for {data.name}",
        description=data.config.description,
        version=version("recourse-assets"),
    )
    add_api(app, service, metrics)
    add_desk(app, service)

    @app.get("/metrics", summary="Counts and times, for Prometheus", response_class=Response)
    async def exposition() -> Response:
        return Response(generate_latest(metrics.registry), media_type=CONTENT_TYPE_LATEST)

    return app
