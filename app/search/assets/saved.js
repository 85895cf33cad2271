
draw(JSON.parse(byId("answer").textContent));
