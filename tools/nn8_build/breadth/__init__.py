"""Speed on networks that nobody tuned for: python -m nn8_build.breadth"""
