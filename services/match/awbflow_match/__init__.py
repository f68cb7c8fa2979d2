"""Match: finds candidate numbers and decides which shipment a file belongs to."""
