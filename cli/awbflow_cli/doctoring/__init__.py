"""What `awbflow doctor` examines. Each module imports only what every image has."""
