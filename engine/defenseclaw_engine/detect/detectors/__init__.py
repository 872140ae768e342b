"""Each module here has a class called `Detector`, and is found by being here."""
