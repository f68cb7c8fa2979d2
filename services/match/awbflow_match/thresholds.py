"""Every number that deciding depends on. A change to one changes what is decided: raise the versions with it."""

OBSERVING_VERSION = "7"
LOGIC = "7"

# Trust in a reading

CLEAR_CONFIDENCE = 0.9
"""A strong reader has read a number clearly when it is this sure of every character."""
CERTAIN_CONFIDENCE = 0.98
"""Two readers that are less sure of a number with no check digit need the deep read to bear them out."""
SLIP_CONFIDENCE = 0.5
"""Given to a digit that was read as a letter like it."""
MOST_REPAIRED = 2
MOST_DOUBTS_TO_REPAIR = 4
"""With more, some guess or other would pass the check digit by chance."""
GUESSES_A_DOUBT = 2

# Numbers

MOST_LEADING_ZEROS = 3
NEAR_LENGTH = 2
"""A run this much longer or shorter than a format may be a misreading of it."""
FEWEST_CAPTIONED_DIGITS = 6
"""Fewer beside a caption are no number at all."""
SERIAL_REACH = 200
"""An unlisted number lies within a run of listed serials if one is this near."""
SERIAL_TAIL = 2
"""The last characters, in which consecutive numbers differ."""
SIBLING_EDITS = 5
"""A run so near the winner is no chance likeness: it is the winner or another serial of its shipper's."""
SETTLED_SIBLING_EDITS = 4
"""The same, for a run that is confirmed. A long invoice has codes that lie five edits from the winner by chance."""
PRINTING_SLIPS, PRINTING_TAIL = 3, 4
"""A second printing of a barcode's number may have so many wrong characters, but only one among the last so many."""

# Captions. Distances are in ems: the height of the caption's own writing.

ERRORS_FROM_LENGTHS = (7, 10)
"""A scanned caption of so many letters may have one wrong, and two."""
SHORT_CAPTION = 6
"""Up to this many letters, a caption must be a word by itself."""
REACH_BESIDE, REACH_BELOW = 30.0, 3.5
TITLE_REACH_BESIDE, TITLE_REACH_BELOW = 8.0, 1.5
MOST_INDENT = 5.0
"""How far past a caption's end the number under it may start."""
BELOW_COSTS = 4.0
"""A step down from a caption is as far as this many along its row."""
OWN_CAPTION_REACH = 6.0
"""How far before a value its own caption may end."""
MOST_FILLER = 20
"""Characters between a caption and its number, as in "your tracking number is"."""
SENTENCE_WORDS = 7
ROW_PITCH, ALIGNED_ROW_PITCH = 2.5, 6.0
"""The widest gap between numbers that follow one another under a header, or in a list; and if they start in line."""
PIECE_GAP = 1.5
"""The widest gap between the pieces of a number written in boxes."""
SPREAD_GAP, WRAPPED_PITCH = 6.0, 3.0
"""Pieces this far apart along a row, or on rows this far apart, may be one number that holds a file back."""
CORNER_DEPTH, STANDS_OUT = 0.1, 1.2
"""A waybill's corners, as a share of the page below its first line; and how much larger than usual its number is."""

# Places

SAME_PLACE_OVERLAP = 0.5
"""Of the smaller box, both along and across the writing."""

# Parties and references. A similarity is the share of letters that need no change.

LETTERS_A_SLIP = 9
"""A scanned name may have one wrong letter in so many, and be the same."""
ALIKE_NAMES = 0.6
"""Names so similar are one firm's if their streets are the same."""
SAME_STREETS, UNLIKE_STREETS = 0.75, 0.6
SHORTEST_REFERENCE = 5
"""Many shippers use a shorter one. With a character less it needs no party against it, and below that one shared."""
REFERENCE_SLIPS = 2
"""Wrong characters in the invoice number of a scanned page that follows the invoice's first."""

# Bounds on the work that one file can cause

MOST_NEIGHBOURS = 400
MOST_PARTIES = 12
MOST_OBSERVATIONS = 50_000
MOST_LOOSE_ENDS = 2_000
"""In one request, which must fit in a message. The pages of any more are read whole."""
