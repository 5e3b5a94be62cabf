"""One port for both of Gemini's APIs, since the base URL is one."""

from websockets.asyncio.server import ServerConnection


class Front(ServerConnection):
    """Becomes a WebSocket if the request line asks for one, and else hands over to plain HTTP."""

    def __init__(self, http, *arguments, **options):
        super().__init__(*arguments, **options)
        self._http = http
        self._undecided = None

    def connection_made(self, transport):
        self._undecided = transport

    def data_received(self, data):
        transport, self._undecided = self._undecided, None
        if transport and b"/ws/" not in data.partition(b"\r\n")[0]:
            handler = self._http()
            transport.set_protocol(handler)
            handler.connection_made(transport)
            handler.data_received(data)
            return
        if transport:
            super().connection_made(transport)
        super().data_received(data)

    def eof_received(self):
        if not self._undecided:
            super().eof_received()

    def connection_lost(self, error):
        if not self._undecided:
            super().connection_lost(error)
