"""Group the results of an ambiguous search, and suggest a narrower query for each group."""

import queryzoo as qz

QUERY = "mercury"
RESULTS = [
    {"title": "Mercury, the smallest planet", "snippet": "The planet closest to the Sun has a cratered surface."},
    {"title": "Freddie Mercury", "snippet": "The lead singer of Queen wrote many of the band's songs."},
    {"title": "Mercury poisoning", "snippet": "Symptoms of exposure to the toxic metal, often from fish."},
    {"title": "The orbit of Mercury", "snippet": "The smallest planet circles the Sun in 88 days."},
    {"title": "Freddie Mercury's best songs", "snippet": "Queen's lead singer on stage and on record."},
    {"title": "Which fish are safe to eat?", "snippet": "Limit your exposure and avoid mercury poisoning."},
    {"title": "Missions to Mercury", "snippet": "Two probes have mapped the surface of the smallest planet."},
    {"title": "A life of Freddie Mercury", "snippet": "From Zanzibar to fame with the band Queen."},
    {"title": "Mercury poisoning at work", "snippet": "Vapour from the liquid metal is toxic."},
    {"title": "Mercury outboard motors", "snippet": "Find a dealer."},
]

found = qz.group(RESULTS, query=QUERY)
for group in found.groups:
    print(f"{group.label} (search for: {QUERY} {group.keywords[1]})")
    for index in group.members:
        print(f"  {found.scores[index]:.2f}  {RESULTS[index]['title']}")
print("Other:", *(RESULTS[index]["title"] for index in found.other))
