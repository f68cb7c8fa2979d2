"""The checks of `awbflow doctor`. Each module imports only what every image has."""
