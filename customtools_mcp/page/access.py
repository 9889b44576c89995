"""Who may use the page: the first to show the link's ticket, who trades it for a secret.

The link passes through a command line and the browser's history, so it must be worthless afterwards. The secret
travels in a header, since a cookie would also go to every other port of this host.
"""

import hmac
import secrets


class Access:
    def __init__(self) -> None:
        self.ticket: str | None = secrets.token_urlsafe(24)
        self._secret = secrets.token_urlsafe(32)

    def redeem(self, authorization: str) -> str | None:
        if self.ticket is None or not _bears(authorization, self.ticket):
            return None
        self.ticket = None
        return self._secret

    def admits(self, authorization: str) -> bool:
        return _bears(authorization, self._secret)


def _bears(authorization: str, token: str) -> bool:
    return hmac.compare_digest(authorization.encode(), f"Bearer {token}".encode())
