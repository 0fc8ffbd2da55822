"""systemd's end of sd_notify(3)."""

import socket
import threading

from tests.support.waiting import wait_until


class NotifySocket:
    def __init__(self, address):
        self.address = address
        self.heard = []
        self._socket = socket.socket(socket.AF_UNIX, socket.SOCK_DGRAM)
        self._socket.bind(address.replace('@', '\0', address[0] == '@'))
        self._reader = threading.Thread(target=self._read, daemon=True)

    def __enter__(self):
        self._reader.start()
        return self

    def __exit__(self, *exc_info):
        self._socket.shutdown(socket.SHUT_RD)
        self._reader.join()
        self._socket.close()

    def wait_for(self, start, after=-1):
        """The index of the first such message that follows index `after`."""

        def found():
            later = list(enumerate(self.heard))[after + 1 :]
            return [i for i, line in later if line.startswith(start)]

        return wait_until(found, f'{start} from the service', timeout=90)[0]

    def _read(self):
        while datagram := self._socket.recv(4096):
            self.heard += datagram.decode().splitlines()
