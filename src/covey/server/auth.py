"""The one way from a bearer token to a `Context`, for every route of a team server."""

import threading
import time
from dataclasses import replace
from typing import Annotated

from fastapi import Depends, Request
from fastapi.security import HTTPBearer

from covey.access import ApiKey, Keys
from covey.model import Caller, CoveyError, limits
from covey.service import Context, Service

_BURST_SECONDS = 2
_NAMES = ("agent", "agent_id", "session", "person")


class Authenticator:
    """Its methods read the store, so call them on a worker thread."""

    def __init__(self, service: Service, rate: float) -> None:
        self.service, self.keys = service, Keys(service.local.store)
        self._rate = rate
        self._allowances: dict[str, tuple[float, float]] = {}
        self._counting = threading.Lock()

    def challenge(self, request: Request) -> str:
        """The `WWW-Authenticate` of a 401."""
        return 'Bearer realm="covey"'

    def enter(self, token: str, caller: Caller) -> Context:
        """Checks the key and counts the request against its rate."""
        key = self.keys.authenticate(token)
        self._count(key)
        return self.context(key, caller)

    def context(self, key: ApiKey, caller: Caller) -> Context:
        # With no folder and no environment, nothing on this machine is read for the caller.
        remote = replace(caller, api_key=key.name, folder=None, env={})
        return self.service.context(remote, rights=key.rights)

    def _count(self, key: ApiKey) -> None:
        if not self._rate:
            return
        most = max(self._rate * _BURST_SECONDS, 1)
        with self._counting:
            now = time.monotonic()
            left, then = self._allowances.get(key.id, (most, now))
            left = min(most, left + (now - then) * self._rate)
            if left < 1:
                raise CoveyError(
                    "rate_limited",
                    f"This key is over the limit of {self._rate:g} requests a second. "
                    "Wait a moment, or send writes together with write_many.",
                )
            self._allowances[key.id] = (left - 1, now)


def authenticator_of(request: Request) -> Authenticator:
    authenticator: Authenticator = request.app.state.authenticator
    return authenticator


def bearer_token(request: Request) -> str:
    scheme, _, token = request.headers.get("authorization", "").partition(" ")
    return token.strip() if scheme.lower() == "bearer" else ""


def caller_in(request: Request) -> Caller:
    """Who the caller says that it is, in the query. That labels its writes, and can only narrow."""
    query = request.query_params
    agent, agent_id, session, person = names = [query.get(name) or None for name in _NAMES]
    longest = max(len(name or "") for name in names)
    limits.within(longest, limits.LABEL_CHARS, "Characters in a name", "Shorten it.")
    scopes = tuple(query.getlist("scope"))
    return Caller(scopes=scopes, agent=agent, agent_id=agent_id, session=session, person=person)


Keyed = Annotated[object, Depends(HTTPBearer(auto_error=False))]
"""It only tells OpenAPI that a key is needed. A route with no more must call `authorize`."""


def authorize(request: Request, _documented: Keyed = None) -> Context:
    return authenticator_of(request).enter(bearer_token(request), caller_in(request))


Authorized = Annotated[Context, Depends(authorize)]
"""Give a route a parameter of this type. Without a valid key it never runs or reads the body."""
