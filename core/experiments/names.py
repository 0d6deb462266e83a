"""The experiments that there are. Light to import, so that help texts can list them."""

EXPERIMENTS = {
    "occlusion": "Static against temporal models, under the four bar sets",
    "generalisation": "Known against unknown animals",
    "depth": "Depth 3 against depth 4",
    "ablations": "The mouse paper's ASPP and skip fusion",
}
