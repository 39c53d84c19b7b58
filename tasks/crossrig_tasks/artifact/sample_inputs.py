"""The photos and sentences that crossrig ships, for models whose entries have too few."""

from pathlib import Path

PHOTOS = {
    name.partition(".")[0]: Path(__file__).parent / "samples" / name
    for name in ("cat.png", "coffee.jpg", "rocket.jpg", "astronaut.jpg")
}
SENTENCES = (
    "A compiler that is fast and wrong is of no use to anyone.",
    "The ferry left at 7:45, twenty minutes late, and nobody on board seemed to mind.",
    "Could you tell me how to get from the station to the old harbour?",
    "Preheat the oven, whisk the eggs with the sugar until they are pale, then fold in the flour a little at a time.",
)
PROMPT = "The first thing to know about a compiler is that"
