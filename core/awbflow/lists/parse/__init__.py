"""A site's list of live shipments, read from a spreadsheet or text file as people keep them."""

from awbflow.lists.parse.reader import ListReader, as_list, opened

__all__ = ["ListReader", "as_list", "opened"]
