from doctor.client.connection import Connection


class PortCalls(Connection):
    pass
