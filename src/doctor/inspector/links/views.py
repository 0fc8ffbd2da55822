import pydantic


class AffectedPort(pydantic.BaseModel):
    port_id: str
