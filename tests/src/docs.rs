//! Runs the code blocks of the manual as doctests.
