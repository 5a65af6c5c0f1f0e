"""The workflows of the ``lcr-tf aerial`` commands."""
