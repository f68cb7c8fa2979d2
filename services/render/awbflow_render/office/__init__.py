"""Turns Office and text files into PDF through LibreOffice."""
