"""One HTTP call to a model: its deadline, and what each way of failing means."""

import threading
import time
from collections.abc import Callable, Iterator
from concurrent.futures import Future, wait
from contextlib import AbstractContextManager
from typing import Annotated, Protocol, TypeVar

import httpx2
from pydantic import BaseModel, BeforeValidator, ValidationError

from bot.llm.errors import explain_refusal
from bot.llm.messages import ModelError, Request
from bot.llm.streaming import Stream

MAX_BODY_BYTES = 4_000_000
FOLLOW_SECONDS = 0.12
"""How often a stream's text is passed on. Whoever listens may write to the database each time."""

Body = TypeVar("Body", bound=BaseModel)
Tokens = Annotated[int, BeforeValidator(lambda count: count if type(count) is int and count > 0 else 0)]


class Download(Protocol):
    def iter_bytes(self) -> Iterator[bytes]: ...


def fetch(
    send: Callable[[], AbstractContextManager[Download]],
    shape: type[Body],
    model: str,
    request: Request,
    timeout: float,
    stream: Stream | None = None,
) -> Body:
    """The body of `send()`'s answer, or a ModelError.

    An SDK's timeout holds for each read, so a server that trickles, or a slow name look-up, would outlast
    it. The call therefore runs on a thread that the caller can walk away from.
    """
    if timeout <= 0:
        raise ModelError(f"There was no time left to call {model}.", temporary=True)
    deadline = time.monotonic() + timeout
    outcome: Future[bytes] = Future()
    body = bytearray()

    def download() -> None:
        try:
            with send() as answer:
                for chunk in answer.iter_bytes():
                    body.extend(chunk)
                    if time.monotonic() > deadline:
                        raise TimeoutError
                    if len(body) > MAX_BODY_BYTES:
                        raise ModelError(f"{model} sent more than {MAX_BODY_BYTES:,} bytes.", temporary=True)
            outcome.set_result(bytes(body))
        except Exception as error:
            outcome.set_exception(error)

    threading.Thread(target=download, name="model-call", daemon=True).start()
    while stream and time.monotonic() < deadline and wait([outcome], FOLLOW_SECONDS).not_done:
        stream.follow(bytes(body))
    if stream:
        stream.follow(bytes(body))  # here, so that the listener's own error is not taken for the model's
    try:
        whole = outcome.result(max(0, deadline - time.monotonic()))
        return shape.model_validate_json(stream.whole(whole) if stream else whole)
    except Exception as error:
        failure = _explain(error, model, request, timeout)
    raise failure  # unchained: the SDK's own message can quote the key or the customer


def _explain(error: Exception, model: str, request: Request, timeout: float) -> ModelError:
    prefix = model.partition(":")[0].upper()
    causes = (error, error.__cause__)
    if isinstance(error, ModelError):
        return error
    if isinstance(response := getattr(error, "response", None), httpx2.Response):
        return explain_refusal(
            response, getattr(error, "body", None), model, [tool.name for tool in request.tools]
        )
    if isinstance(error, ValidationError):
        return ModelError(
            f"{model} sent something that is not a reply. Check {prefix}_BASE_URL.", temporary=True
        )
    if any(isinstance(cause, TimeoutError | httpx2.TimeoutException) for cause in causes):
        return ModelError(f"{model} did not answer within {timeout:.3g} seconds.", temporary=True)
    misconfigured = httpx2.UnsupportedProtocol | httpx2.LocalProtocolError
    if any(isinstance(cause, httpx2.HTTPError) and not isinstance(cause, misconfigured) for cause in causes):
        return ModelError(f"The connection to {model} failed. Check {prefix}_BASE_URL.", temporary=True)
    kind = type(error.__cause__ or error).__name__
    advice = f"Check {prefix}_API_KEY and {prefix}_BASE_URL"
    return ModelError(f"The request to {model} could not be sent ({kind}). {advice}.", temporary=False)
