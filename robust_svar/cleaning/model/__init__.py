"""The model of the ordinary series, and the smoother that fits it while it sets outliers aside."""
