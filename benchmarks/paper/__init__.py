"""Invented freight paperwork, as marks on a sheet that can become a PDF or pixels."""
