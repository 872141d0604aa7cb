"""Asks a Prometheus server one query, and keeps the login out of every message."""

import base64
import json
import os
import re
import ssl
from pathlib import Path
from typing import Any
from urllib.parse import urljoin

import urllib3
from urllib3.exceptions import HTTPError, ProtocolError, ReadTimeoutError, SSLError

from headroom.io.encoding import decode
from headroom.io.errors import InputError
from headroom.settings.fetch import PASSWORD, TOKEN, Fetch

Series = dict[str, Any]
RETRIES, BACKOFF_S, CONNECT_S = 4, 0.5, 15
BUSY = (429, 500, 502, 503, 504)
AGAIN = "Fetch again when the server is well"
_TOO_LARGE = re.compile(r"(?i)too many samples|time(d )?out|deadline|exceed|hit the max")


class TooLargeError(InputError):
    """A shorter span of time may be answered."""


class UnreachableError(InputError):
    """No other day would be answered either."""


class SilentError(TooLargeError, UnreachableError):
    """No answer came. If none comes for a short span either, the server hangs."""


def _secret(kind: str, file: str | None, variable: str) -> str:
    if file is None:
        return os.getenv(variable, "").strip("\r\n")
    # The file is not named, in case the secret itself was given in its place.
    location, fix = f"the {kind} file", f"Name a file that holds only the {kind}"
    try:
        secret = decode(Path(file).expanduser().read_bytes()).strip("\r\n")
    except OSError as error:
        raise UnreachableError(location, f"cannot be opened ({error.strerror})", fix) from None
    if not secret.strip():
        raise UnreachableError(location, "is empty", fix)
    return secret


def _login(settings: Fetch) -> tuple[dict[str, str], list[str]]:
    """The header, if any, and each form that the secret takes."""
    if settings.user:
        if not (password := _secret("password", settings.password_file, PASSWORD)):
            fix = f"Set {PASSWORD}, or give a password file"
            raise UnreachableError("Prometheus", "has a user and no password", fix)
        pair = base64.b64encode(os.fsencode(f"{settings.user}:{password}")).decode()
        return {"Authorization": f"Basic {pair}"}, [pair, password]
    if not (token := _secret("token", settings.token_file, TOKEN).strip()):
        return {}, []
    if not re.fullmatch("[!-~]+", token):
        problem = "has spaces, several lines or characters outside ASCII"
        raise UnreachableError("the token", problem, "Give it alone, without the word Bearer")
    return {"Authorization": f"Bearer {token}"}, [token]


def _trust(ca_bundle: str | None) -> ssl.SSLContext:
    try:
        return ssl.create_default_context(cafile=ca_bundle and Path(ca_bundle).expanduser())
    except OSError as error:
        problem = f"is no CA bundle ({error.strerror})"
        raise UnreachableError(str(ca_bundle), problem, "Name a PEM file") from None


def _is_series(series: Any) -> bool:
    return (
        isinstance(series, dict)
        and isinstance(series.get("metric"), dict)
        and isinstance(series.get("values"), list)
        and all(
            type(p) is list and len(p) == 2 and type(p[0]) in (int, float) for p in series["values"]
        )
    )


class Server:
    """It follows no redirect and uses no proxy, so the login goes to the one address alone."""

    def __init__(self, settings: Fetch, retries: int = RETRIES) -> None:
        self.url = str(settings.prometheus)
        login, self._secrets = _login(settings)
        self._pool = urllib3.PoolManager(
            headers=login | {"Accept-Encoding": "gzip"},
            ssl_context=_trust(settings.ca_bundle),
            timeout=urllib3.Timeout(connect=CONNECT_S, read=settings.timeout_s),
            retries=urllib3.Retry(
                retries,
                other=0,
                backoff_factor=BACKOFF_S,
                status_forcelist=BUSY,
                raise_on_status=False,
            ),
        )

    def _quoted(self, said: object) -> str:
        """What the server said, which may repeat the request's headers."""
        text = str(said)
        for secret in self._secrets:
            for form in (secret, json.dumps(secret)[1:-1], repr(secret)[1:-1]):
                text = text.replace(form, "***")
        return json.dumps(" ".join(text.split())[:300], ensure_ascii=False)

    def _get(self, **fields: str) -> urllib3.BaseHTTPResponse:
        try:
            return self._pool.request(
                "GET", f"{self.url}/api/v1/query", fields=fields, redirect=False
            )
        except HTTPError as error:
            cause = getattr(error, "reason", error)
        if isinstance(cause, ReadTimeoutError):
            raise SilentError(self.url, "did not answer in time", "Raise `timeout_s`")
        if isinstance(cause, ProtocolError):
            raise InputError(self.url, "broke off its reply", AGAIN)
        fix = "Check the address, and that the server is up"
        if isinstance(cause, SSLError):
            fix = "If your site signs its own certificates, name its authority with --ca-bundle"
        said = self._quoted(cause.__cause__ or cause)
        raise UnreachableError(self.url, f"cannot be reached: {said}", fix)

    def _refusal(self, response: urllib3.BaseHTTPResponse, said: object) -> InputError:
        status = f"answers HTTP {response.status}"
        if target := response.get_redirect_location():
            plain = re.sub(r"(?<=//)[^/]*@|(/api/v1/query)?[?#].*", "", urljoin(self.url, target))
            fix = "If that is your Prometheus, give that address"
            return UnreachableError(self.url, f"redirects to {self._quoted(plain)}", fix)
        if response.status in (401, 403):
            fix = f"Check the login: --token-file or {TOKEN}, or --user with a password"
            return UnreachableError(self.url, f"{status}, so it refuses the login", fix)
        if response.status == 404:
            fix = "Give the address up to, and without, /api/v1"
            return UnreachableError(self.url, f"{status}, so it has no such API", fix)
        problem = f"{status}: {self._quoted(said)}"
        if response.status != 429 and _TOO_LARGE.search(str(said)):
            return TooLargeError(
                self.url, problem, "Ask for fewer series with --metrics or --label"
            )
        if response.status == 400:
            return UnreachableError(self.url, problem, "Check --metrics and --label")
        return InputError(self.url, problem, AGAIN)

    def query(self, query: str, time_s: int) -> list[Series]:
        """The series of a range selector. Anything but a whole, clean reply is an error."""
        response = self._get(query=query, time=str(time_s))
        try:
            reply = json.loads(response.data)
        except (ValueError, RecursionError):
            reply = None
        if not isinstance(reply, dict):
            reply = {"error": response.data.decode(errors="replace")}
            if response.status == 200:
                problem = "answers with what is not Prometheus' JSON, or only a part of it"
                raise InputError(self.url, problem, "Check the address, and any proxy before it")
        if response.status != 200 or reply.get("status") != "success":
            raise self._refusal(response, reply.get("error", reply))
        if reply.get("warnings") or reply.get("isPartial"):
            said = self._quoted(reply.get("warnings") or "isPartial")
            raise InputError(self.url, f"warns that its reply may be partial: {said}", AGAIN)
        match reply:
            case {"data": {"resultType": "matrix", "result": list(found)}} if all(
                map(_is_series, found)
            ):
                return found
        raise InputError(self.url, "answers with no list of samples", "Check the address")
