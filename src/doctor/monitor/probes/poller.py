"""Waiting on thousands of sockets, with as few system calls as can be."""

import select
import socket
from collections.abc import Callable


class Poller:
    def __init__(self) -> None:
        self._epoll = select.epoll()
        self._handlers: dict[int, Callable[[], None]] = {}

    def when_readable(
        self, sock: socket.socket, handler: Callable[[], None]
    ) -> None:
        self._epoll.register(sock, select.EPOLLIN)
        self._handlers[sock.fileno()] = handler

    def when_connected(
        self, sock: socket.socket, handler: Callable[[], None]
    ) -> None:
        """Or when it has failed to connect."""
        self._epoll.register(sock, select.EPOLLOUT | select.EPOLLONESHOT)
        self._handlers[sock.fileno()] = handler

    def close_socket(self, sock: socket.socket) -> None:
        self._handlers.pop(sock.fileno(), None)
        sock.close()  # which takes it out of the kernel's set

    def poll(self, timeout: float = 0) -> None:
        """Handle every socket that is ready."""
        for fd, _ in self._epoll.poll(timeout, len(self._handlers) + 1):
            if handler := self._handlers.get(fd):
                handler()

    def close(self) -> None:
        self._epoll.close()
