"""What a person or a sender asks for, written once for the command line, the API and the console."""
