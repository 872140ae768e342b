"""One launch's certificate authority. Its key stays in memory."""

import asyncio
import ipaddress
import os
import ssl
from collections.abc import Iterator, Mapping
from contextlib import contextmanager, suppress
from datetime import UTC, datetime, timedelta
from pathlib import Path

import certifi
from cryptography import x509
from cryptography.hazmat.primitives import hashes, serialization
from cryptography.hazmat.primitives.asymmetric import ec
from cryptography.x509.oid import ExtendedKeyUsageOID

from defenseclaw_engine.base.files import text_or_nothing
from defenseclaw_engine.model.hosts import address_of

_PEM = serialization.Encoding.PEM
_SIGNS_CERTIFICATES = x509.KeyUsage(True, False, False, False, False, True, False, False, False)
# Node and Bun add the first to their own roots. The others replace a program's roots.
_EXTRA, _BUNDLE = "NODE_EXTRA_CA_CERTS", "SSL_CERT_FILE"
_OWN_BUNDLES = ("REQUESTS_CA_BUNDLE", "CURL_CA_BUNDLE", "AWS_CA_BUNDLE", "CODEX_CA_CERTIFICATE")


def _name(text: str) -> x509.Name:
    return x509.Name([x509.NameAttribute(x509.NameOID.COMMON_NAME, text)])


class Authority:
    def __init__(self) -> None:
        self._key, self._server_key = (ec.generate_private_key(ec.SECP256R1()) for _ in range(2))
        self._issuer = _name(f"DefenseClaw {os.urandom(6).hex()}")
        self._contexts: dict[str, ssl.SSLContext] = {}
        self._trust: asyncio.Future[ssl.SSLContext] | None = None
        self.certificate = self._issue(self._issuer, self._key, x509.BasicConstraints(True, 0), _SIGNS_CERTIFICATES)

    def trust_variables(self, folder: Path, env: Mapping[str, str]) -> dict[str, str]:
        """Each names a file with what the agent would have trusted, and this authority."""
        roots = env.get(_BUNDLE) or ssl.get_default_verify_paths().cafile or certifi.where()
        sources = {_EXTRA: env.get(_EXTRA, os.devnull), _BUNDLE: roots, _OWN_BUNDLES[0]: roots}
        sources |= {name: env[name] for name in _OWN_BUNDLES if env.get(name)}
        copies = {source: folder / f"trust-{number}.pem" for number, source in enumerate(set(sources.values()))}
        for source, copy in copies.items():
            copy.write_text(f"{text_or_nothing(Path(source))}\n{self.certificate.decode()}")
        return {name: str(copies[source]) for name, source in sources.items()}

    async def agents_trust(self) -> ssl.SSLContext:
        """What the agent would have checked the real server against. Loading it takes tens of milliseconds."""
        self._trust = self._trust or asyncio.ensure_future(asyncio.to_thread(_trust_in, os.environ))
        return await asyncio.shield(self._trust)

    def context_for(self, host: str) -> ssl.SSLContext:
        if host not in self._contexts:
            name = x509.IPAddress(ipaddress.ip_address(host)) if address_of(host) else x509.DNSName(host)
            serves = x509.ExtendedKeyUsage([ExtendedKeyUsageOID.SERVER_AUTH])
            certificate = self._issue(_name(host[:64]), self._server_key, x509.SubjectAlternativeName([name]), serves)
            key = self._server_key.private_bytes(_PEM, serialization.PrivateFormat.PKCS8, serialization.NoEncryption())
            self._contexts[host] = context = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
            context.set_alpn_protocols(["http/1.1"])
            with _as_file(certificate) as certificate_file, _as_file(key) as key_file:
                context.load_cert_chain(certificate_file, key_file)
        return self._contexts[host]

    def _issue(self, subject: x509.Name, key: ec.EllipticCurvePrivateKey, *extensions: x509.ExtensionType) -> bytes:
        now, public = datetime.now(UTC), key.public_key()
        builder = x509.CertificateBuilder(
            self._issuer, subject, public, x509.random_serial_number(), now - timedelta(2), now + timedelta(360)
        )
        issued_by = x509.AuthorityKeyIdentifier.from_issuer_public_key(self._key.public_key())
        for extension in *extensions, x509.SubjectKeyIdentifier.from_public_key(public), issued_by:
            builder = builder.add_extension(extension, isinstance(extension, x509.BasicConstraints | x509.KeyUsage))
        return builder.sign(self._key, hashes.SHA256()).public_bytes(_PEM)


@contextmanager
def _as_file(data: bytes) -> Iterator[str]:
    """`ssl` takes a key only by a path, and this one leads to a pipe."""
    reading, writing = os.pipe()
    with open(reading, "rb"):
        with open(writing, "wb") as pipe:
            pipe.write(data)
        yield f"/dev/fd/{reading}"


def _trust_in(env: Mapping[str, str]) -> ssl.SSLContext:
    context = ssl.SSLContext(ssl.PROTOCOL_TLS_CLIENT)
    context.verify_flags |= ssl.VERIFY_X509_PARTIAL_CHAIN
    context.load_default_certs()
    has_roots = env.get(_BUNDLE) or ssl.get_default_verify_paths().cafile
    for path in filter(None, [*map(env.get, (_EXTRA, *_OWN_BUNDLES)), None if has_roots else certifi.where()]):
        with suppress(OSError):
            context.load_verify_locations(path)
    return context
