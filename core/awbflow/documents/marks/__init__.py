"""What only a page's pixels show: that it is blank, that a number is corrected, that a cover is written on."""
