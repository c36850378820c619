"""Listening, until the process is told to stop."""

import logging
import os
import socket
from collections.abc import Callable

import uvicorn
from fastapi import FastAPI

from recourse_assets.errors import RecourseError
from recourse_assets.web.access import LOOPBACK, Access
from recourse_assets.web.site import log

MAX_CONNECTIONS = 1000
SECONDS_TO_FINISH = 10


def listen(app: FastAPI, access: Access, port: int, announce: Callable[[str], None]) -> None:
    """`announce` gets the URL, once connections to it are accepted."""
    is_v6 = ":" in access.address
    family = socket.AF_INET6 if is_v6 else socket.AF_INET
    try:
        listener = socket.create_server((access.address, port), family=family)
    except OSError as error:
        raise RecourseError(
            f"Can't listen on {access.address}, port {port} ({os.strerror(error.errno or 0)}). "
            "Choose another --port or --host."
        ) from error
    # Connections inherit this. Without it a reply's body can wait 40 ms behind its headers.
    listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
    logging.basicConfig(format="%(asctime)s %(levelname)s %(message)s")
    log.setLevel(logging.INFO)
    config = uvicorn.Config(
        app,
        log_config=None,
        access_log=False,
        server_header=False,
        ws="none",
        limit_concurrency=MAX_CONNECTIONS,
        timeout_graceful_shutdown=SECONDS_TO_FINISH,
    )
    host = {"0.0.0.0": LOOPBACK, "::": "::1"}.get(access.address, access.address)
    with listener:
        announce(f"http://{f'[{host}]' if is_v6 else host}:{listener.getsockname()[1]}")
        uvicorn.Server(config).run([listener])
