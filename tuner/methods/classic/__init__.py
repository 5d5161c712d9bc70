"""The races of the thesis, in which every survivor runs on every step."""
