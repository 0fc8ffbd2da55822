"""What other services may ask about deliveries."""

from datetime import datetime

import pydantic
import sqlalchemy as sa

from doctor.notifier.tables import DeliveryState, deliveries


class DeliveryView(pydantic.BaseModel):
    """Without the URL, which may hold its owner's secret."""

    id: str
    alarm_id: str
    project_id: str
    resource_id: str
    event_type: str
    state: DeliveryState
    attempts: int
    last_error: str | None
    created_at: datetime
    sent_at: datetime | None
    finished_at: datetime | None


def deliveries_of(
    connection: sa.Connection, fault_id: str
) -> list[DeliveryView]:
    query = (
        sa.select(*(deliveries.c[name] for name in DeliveryView.model_fields))
        .where(deliveries.c.fault_id == fault_id)
        .order_by(deliveries.c.created_at, deliveries.c.id)
    )
    return [DeliveryView(**row._asdict()) for row in connection.execute(query)]
