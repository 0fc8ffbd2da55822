from doctor.client.connection import Connection


class DomainCalls(Connection):
    pass
