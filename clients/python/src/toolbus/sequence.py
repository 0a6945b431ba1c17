import itertools
import uuid
from collections.abc import Iterable, Iterator
from typing import Any, Literal

from .errors import ToolbusError, TurnError
from .events import Event, text_pieces
from .exact_json import JsonObject
from .files import Files, Part, content_for
from .transport import Retries, Transport


class Generation:
    """A turn that has started. It can be read in any of these ways, and more than once, from one thread."""

    def __init__(self, transport: Transport, body: JsonObject, key: str) -> None:
        self._transport = transport
        self._failure: BaseException | None = None
        self._source = _turn_events(transport, body, key)
        self._heard = [next(self._source)]

    def events(self) -> Iterator[Event]:
        for index in itertools.count():
            if index == len(self._heard):
                self._hear()
            yield self._heard[index]
            if self._heard[index].name == "turn.finished":
                return

    def turn(self) -> JsonObject:
        """The turn once it has ended, whatever its status."""
        *_, last = self.events()
        return last.data

    def text(self) -> str:
        """What was said to the user. Raises TurnError unless the turn completed."""
        turn = self.turn()
        if turn["status"] != "completed":
            raise TurnError(turn)
        return str(turn["output"])

    def data(self) -> Any:
        """The answer, parsed, where an output_schema applies. Raises TurnError if the turn has none."""
        turn = self.turn()
        if "data" not in turn:
            raise TurnError(turn)
        return turn["data"]

    def stream(self) -> Iterator[str]:
        """The same text as it comes."""
        yield from text_pieces(self.events())
        self.text()

    def cancel(self) -> None:
        """May be called from any thread."""
        turn = next(event.data for event in self.events() if event.name.startswith("turn."))
        self._transport.json("POST", f"/v1/turns/{turn['id']}/cancel", {})

    def _hear(self) -> None:
        if self._failure:
            raise self._failure
        try:
            self._heard.append(next(self._source))
        except BaseException as error:
            self._failure = error
            raise


def _turn_events(transport: Transport, body: JsonObject, key: str) -> Iterator[Event]:
    """Repeating the request joins the turn and replays its events. A gap in the deltas is a `text.reset`."""
    retries, last_id, owes_reset = Retries(transport.patience), 0, False
    while True:
        try:
            for event in transport.events("POST", "/v1/turns", lambda _: retries.reset(), body, key):
                if event.id is not None and event.id <= last_id:
                    continue
                if owes_reset:
                    yield Event("text.reset", {})
                last_id, owes_reset = event.id or last_id, False
                if event.name == "turn.finished":
                    break
                yield event
            yield event
            return
        except ToolbusError as error:
            retries.after(error)
            owes_reset = last_id > 0


class Sequence:
    """One conversation."""

    def __init__(self, transport: Transport, conversation: JsonObject) -> None:
        self.id: str = conversation["id"]
        self.user: str | None = conversation.get("user")
        self.greeting: str | None = conversation.get("greeting")
        self._transport = transport
        self._path = f"/v1/conversations/{self.id}"

    def append(
        self, content: str | Iterable[Part], role: Literal["system", "user", "assistant"] = "user"
    ) -> None:
        """Adds a message without generating. It is a text, or a list of texts and files."""
        sent = content_for(Files(self._transport), content, self.user, str(uuid.uuid4()))
        self._transport.json("POST", f"{self._path}/messages", {"role": role, "content": sent})

    def gen(
        self, role: Literal["assistant"] = "assistant", *, idempotency_key: str | None = None, **fields: Any
    ) -> Generation:
        """Runs the model and its tools. Fields are a turn's, such as input, variables and output_schema."""
        if role != "assistant":
            raise ValueError('role must be "assistant": use append for the others.')
        key = idempotency_key or str(uuid.uuid4())
        if fields.get("input"):
            fields["input"] = content_for(Files(self._transport), fields["input"], self.user, key)
        return Generation(self._transport, {**fields, "conversation_id": self.id, "stream": True}, key)

    def fork(self, after_turn: str | None = None) -> "Sequence":
        """A new conversation with the history, state, variables and functions so far."""
        body = {"after_turn": after_turn} if after_turn else {}
        return Sequence(self._transport, self._transport.json("POST", f"{self._path}/fork", body))
