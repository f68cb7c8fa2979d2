"""Real servers and sample documents, for developing and testing awbflow. Not part of the wheel."""
