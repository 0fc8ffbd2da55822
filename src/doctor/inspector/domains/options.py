from doctor.core.config import Sections

OPTIONS: Sections = {}
