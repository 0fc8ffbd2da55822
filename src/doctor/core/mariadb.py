"""Connections to MariaDB that are quick to open."""

import ssl
from typing import Any

import pymysql


class Connection(pymysql.Connection):
    def _create_ssl_ctx(self, sslp: Any) -> Any:
        if sslp:
            return super()._create_ssl_ctx(sslp)
        # With no TLS option in the URL, PyMySQL encrypts if it can and checks
        # no certificate, yet spends 100 ms on reading the system's CAs.
        context = ssl.SSLContext(ssl.PROTOCOL_TLS_CLIENT)
        context.check_hostname = False
        context.verify_mode = ssl.CERT_NONE
        return context
