"""Where things are kept.

All of a site's objects share one prefix. Two random digits spread them, so no one folder holds years of files.
"""


def original(site: str, original_id: str) -> str:
    return f"sites/{site}/originals/{original_id[-2:]}/{original_id}"


def upload_piece(site: str, piece_id: str) -> str:
    return f"sites/{site}/uploads/{piece_id[-2:]}/{piece_id}"


def derivative(site: str, sha256: str, name: str) -> str:
    return f"sites/{site}/derived/{sha256[:2]}/{sha256}/{name}"


def batch_file(site: str, batch_id: str, edition: str, suffix: str) -> str:
    return f"sites/{site}/batches/{batch_id[-2:]}/{batch_id}-{edition}.{suffix}"
