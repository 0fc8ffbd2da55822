from doctor.core.config import Sections
from doctor.core.http.server import listen_options

OPTIONS: Sections = {'monitor': listen_options(port=12345)}
