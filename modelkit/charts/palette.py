"""One colour per concept. The hues are Okabe and Ito's, shifted to read on white and on black."""

BLUE = "#2F7FC4"
ORANGE = "#E08A12"
GREEN = "#14A078"
PINK = "#C873A6"
RED = "#D9552B"
SKY = "#56B4E9"
OLIVE = "#A8A02C"
GREY = "#8A8F98"
INK = "currentColor"  # the theme's text colour

CYCLE = (BLUE, ORANGE, GREEN, PINK, RED, SKY, OLIVE, GREY)

PRIOR = GREY
ESTIMATE = BLUE
RIVAL = ORANGE  # a second method or setting, beside the estimate
KINDS = {"predicted": PINK, "filtered": ORANGE, "smoothed": BLUE}
FITS = {"A": "#8E62D9", "B": "#10AEBE", "C": "#E0459B", "D": OLIVE}  # hues that no regime has
COMBINED = GREEN
FORECASTERS = {
    "Combined": COMBINED,
    "Structural": ESTIMATE,
    "ETS": RIVAL,
    "Theta": PINK,
    "Drift": OLIVE,
    "Naive": GREY,
}


def of_regimes(names: list[str]) -> dict[str, str]:
    special = {"recession": RED, "expansion": GREEN}
    return {name: special.get(name, colour) for name, colour in zip(names, CYCLE, strict=False)}
