"""Plain HTTP, to a page that the test started."""

import http.client
import json
from urllib.parse import urlsplit


class Caller:
    def __init__(self, link):
        self._url = urlsplit(link)
        self.ticket = self._url.fragment

    def send(self, path, body=None, token=None, method="POST", **headers):
        connection = http.client.HTTPConnection(self._url.netloc)
        connection.request(method, path, body, {"Authorization": f"Bearer {token}"} | headers if token else headers)
        with connection.getresponse() as response:
            response.text = response.read().decode()
        connection.close()
        return response

    def enter(self):
        self.secret = json.loads(self.send("/enter", token=self.ticket).text)

    def act(self, action, **arguments):
        return self.send(f"/api/{action}", json.dumps(arguments), self.secret)
