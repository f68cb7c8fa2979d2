"""The certificate authorities that a connection to a site's server trusts."""

import ssl

from awbflow.domain.errors import Unavailable


def tls_context(ca_file: str | None) -> ssl.SSLContext:
    """Trusts the authorities in the file, or without one, the system's."""
    try:
        return ssl.create_default_context(cafile=ca_file or None)
    except OSError as error:
        why = "it holds no PEM certificate" if isinstance(error, ssl.SSLError) else error.strerror
        raise Unavailable(f"Cannot use the CA file {ca_file}: {why}.") from None
