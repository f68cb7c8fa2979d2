"""The link to the document archive (EDM). It only ever reads."""
