"""Certificates as an authority issues them, made with OpenSSL."""

import ssl
import subprocess

EC = ("-newkey", "ec", "-pkeyopt", "ec_paramgen_curve:P-256")
RSA = ("-newkey", "rsa:2048")
LOOPBACK = "DNS:localhost,IP:127.0.0.1"
OF_AUTHORITY = ("basicConstraints=critical,CA:TRUE", "keyUsage=critical,keyCertSign")


def openssl(*args):
    return subprocess.run(["openssl", *map(str, args)], check=True, capture_output=True, text=True).stdout


class Authority:
    """A root, whose file is `root`, and the intermediate that signs for it."""

    def __init__(self, folder):
        folder.mkdir(parents=True, exist_ok=True)
        self.folder = folder
        self.root, _ = root = self._make("root", EC, OF_AUTHORITY)
        self.intermediate = self._make("intermediate", EC, OF_AUTHORITY, root)

    def _make(self, name, kind, extensions, issuer=None):
        certificate, key = self.folder / f"{name}.pem", self.folder / f"{name}.key"
        options = [word for extension in extensions for word in ("-addext", extension)]
        options += ["-CA", issuer[0], "-CAkey", issuer[1]] if issuer else []
        options += ["-subj", f"/CN={name}", "-days", 30, "-out", certificate, "-keyout", key]
        openssl("req", "-x509", "-nodes", *kind, *options)
        return certificate, key

    def issue(self, name="server", kind=EC, names=LOOPBACK):
        """The files of a server's certificate with its chain, and of its key."""
        extensions = ("basicConstraints=CA:FALSE", f"subjectAltName={names}")
        certificate, key = self._make(name, kind, extensions, self.intermediate)
        certificate.write_text(certificate.read_text() + self.intermediate[0].read_text())
        return certificate, key

    def context(self):
        """For a client that trusts only this authority."""
        return ssl.create_default_context(cafile=self.root)


def tls_options(certificate, key):
    return ("--tls-cert", certificate, "--tls-key", key)
