"""A client that sends each file until it is answered, and writes down what was acknowledged."""

from collections import Counter
from http import HTTPStatus
from threading import Event, Lock

import httpx

from ops.chaos.fleet import Fleet
from ops.chaos.records import TOO_LARGE, Records
from ops.chaos.sites import Site
from ops.chaos.workload import File

_RETRY_SECONDS = 0.25
TRY_LATER = (HTTPStatus.TOO_MANY_REQUESTS, HTTPStatus.SERVICE_UNAVAILABLE)


class Sender:
    def __init__(self, files: list[File], sites: list[Site], fleet: Fleet, http: httpx.Client, books: Records) -> None:
        self.allowed = 0
        """How many files the schedule has released."""
        self.taken = self.answered = self.refused = 0
        self.documents = 0
        """In the acknowledged files."""
        self.retries: Counter[str] = Counter()
        self._files, self._fleet, self._http, self._books = files, fleet, http, books
        self._sites = {site.name: site for site in sites}
        self._lock = Lock()

    def send_next(self, stop: Event) -> bool:
        with self._lock:
            if self.taken >= self.allowed:
                return False
            file = self._files[self.taken]
            self.taken += 1
        is_by_api = not (file.by_folder or file.is_mail)
        is_acknowledged = self._post(file, stop) if is_by_api else self._drop(file)
        if is_acknowledged and file.loses_answer and is_by_api:
            self._post(file, stop)
        with self._lock:
            if is_acknowledged:
                self._books.acknowledged += [file.paper, *file.members]
                self.documents += file.documents
            self.answered += 1
        return True

    def _drop(self, file: File) -> bool:
        """A hot folder or mailbox gives no answer. A file that is in it counts as acknowledged."""
        if file.is_mail:
            self._sites[file.paper.site].receive_mail(file.content)
            return True
        inbox, name = self._sites[file.paper.site].inbox, file.paper.name
        (unfinished := inbox / f".{name}.part").write_bytes(file.content)
        unfinished.rename(inbox / "URGENT" / name if file.is_urgent else inbox / name)
        return True

    def _post(self, file: File, stop: Event) -> bool:
        name, seconds = file.paper.name, 0.0
        while not stop.wait(seconds):
            if (answer := self._ask(file)) is None:
                self.retries["no answer"] += 1
                seconds = _RETRY_SECONDS
            elif answer.status_code == HTTPStatus.ACCEPTED:
                self._books.receipts.append((name, answer.json()["id"]))
                return True
            elif answer.status_code in TRY_LATER:
                self.retries[str(answer.status_code)] += 1
                seconds = float(answer.headers["Retry-After"])
            elif answer.status_code == HTTPStatus.REQUEST_ENTITY_TOO_LARGE and file.paper.reason == TOO_LARGE:
                self.refused += 1
                return False
            else:
                self._fleet.mishaps.append(f"ingress answered {name} with {answer.status_code}: {answer.text}")
                if not answer.is_server_error:
                    return False
                seconds = 1
        return False

    def _ask(self, file: File) -> httpx.Response | None:
        if not (address := self._fleet.address("ingress")):
            return None
        options = {"name": file.paper.name, "urgent": str(file.is_urgent).lower()}
        headers = self._sites[file.paper.site].headers | {"Idempotency-Key": file.paper.name}
        try:
            return self._http.post(f"{address}/v1/submissions", params=options, headers=headers, content=file.content)
        except httpx.TransportError:
            return None
