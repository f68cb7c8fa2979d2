"""The keys of objects in the store.

All of a site's objects share one prefix. Two random digits spread them, so no one folder holds years of files.
"""

import re

SITES, SIGNING, SITE_KEYS, ERASURES, HOLDS = "sites/", "signing/", "keys/", "erasures/", "holds/"
CHECKPOINTS = "checkpoints/"
DEPLOYMENT = "_deployment"
"""The owner of what is no one site's. No site can have this name."""
SHARDS = [f"{number:02x}" for number in range(256)]
_CLEAN_COPY = re.compile(r"sites/([^/]+)/derived/../([0-9a-f]{64})/render-[^/]+\.pdf")


def of_site(site: str) -> str:
    return f"{SITES}{site}/"


def original(site: str, original_id: str) -> str:
    return f"{SITES}{site}/originals/{original_id[-2:]}/{original_id}"


def upload_piece(site: str, piece_id: str) -> str:
    return f"{SITES}{site}/uploads/{piece_id[-2:]}/{piece_id}"


def derivative(site: str, sha256: str, name: str = "") -> str:
    return f"{SITES}{site}/derived/{sha256[:2]}/{sha256}/{name}"


def of_batch(site: str, batch_id: str) -> str:
    return f"{SITES}{site}/batches/{batch_id[-2:]}/{batch_id}-"


def batch_file(site: str, batch_id: str, edition: str, suffix: str) -> str:
    return f"{of_batch(site, batch_id)}{edition}.{suffix}"


def unmade_batch_files(site: str, batch_id: str) -> tuple[str, str]:
    """What a batch names as its PDF and TIFF until they have been made again. No object has these keys."""
    return batch_file(site, batch_id, "none", "pdf"), batch_file(site, batch_id, "none", "tiff")


def owner_of(key: str) -> str | None:
    """Whose key encrypts it. None for the store's own records, which hold only ids, schemas and wrapped keys."""
    return key.split("/")[1] if key.startswith(SITES) else DEPLOYMENT if key.startswith(SIGNING) else None


def source_of_clean_copy(key: str) -> tuple[str, str] | None:
    """The site and the original's hash. None for any other kind of object."""
    return (found[1], found[2]) if (found := _CLEAN_COPY.fullmatch(key)) else None
