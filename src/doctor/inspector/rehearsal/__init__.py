"""What the failure of a host or a domain would bring. It only reads.

Begin at `rehearser`.
"""
