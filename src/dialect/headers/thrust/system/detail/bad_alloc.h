// Thrust's own is an exception, which only host code throws.
