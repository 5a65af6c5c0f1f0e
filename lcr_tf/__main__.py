"""`python -m lcr_tf` is `lcr-tf`."""

from lcr_tf.cli import main

if __name__ == "__main__":
    main()
