# libravel-io: a file per format.
