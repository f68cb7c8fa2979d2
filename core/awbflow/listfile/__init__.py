"""A site's list of live shipments, read from a spreadsheet or text file as people keep them."""

from awbflow.listfile.reader import AwbList, read_list

__all__ = ["AwbList", "read_list"]
